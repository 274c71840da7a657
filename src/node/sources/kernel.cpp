#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <ctime>

#include "readers.hpp"

namespace rdmawatch {
namespace {

class StatelessReader final : public SourceReader {
 public:
  using Function = Sample (*)(const SysfsRoot&, const ReadRequest&);
  StatelessReader(SysfsRoot root, Function function) : root_(std::move(root)), function_(function) {}
  Sample read(const ReadRequest& request, Instant /*at*/) override { return function_(root_, request); }

 private:
  SysfsRoot root_;
  Function function_;
};

// Files are found by device name, and names move: without this check, a rename could book one
// device's counters to another.
class SameDeviceReader final : public SourceReader {
 public:
  // A state is read most often and adds up to nothing, so for that the check afterwards is enough.
  SameDeviceReader(SysfsRoot root, Source source, std::unique_ptr<SourceReader> inner)
      : root_(std::move(root)), checks_before_(source != Source::State), inner_(std::move(inner)) {}

  Sample read(const ReadRequest& request, Instant at) override {
    if (!checks_before_ || still_there(request.entry)) {
      Sample sample = inner_->read(request, at);
      if (still_there(request.entry)) return sample;
    }
    return {Error{"the device was removed or renamed", device_moved}};
  }

 private:
  bool still_there(const DeviceEntry& entry) {
    if (directory_.empty()) directory_ = root_.device(entry.name);
    struct stat directory{};
    return stat(directory_.c_str(), &directory) == 0 && Registration{directory.st_ino} == entry.registration;
  }

  SysfsRoot root_;
  bool checks_before_;
  std::string directory_;
  std::unique_ptr<SourceReader> inner_;
};

class Kernel final : public Hardware {
 public:
  explicit Kernel(SysfsRoot root) : root_(std::move(root)) {}

  HostInfo host() override {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), name.size() - 1);
    timespec uptime{};
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    return {name.data(), read_text("/etc/machine-id"), read_text("/proc/sys/kernel/random/boot_id"),
            Instant::now().mono - std::chrono::seconds(uptime.tv_sec)};
  }

  Result<DeviceList> list(const DeviceFilter& filter, Instant /*at*/) override {
    auto listing = list_devices(root_, filter);
    if (listing) listing->machine = machine_.read(root_);
    return listing;
  }

  std::shared_ptr<SourceReader> open(Source source) override {
    return std::make_shared<SameDeviceReader>(root_, source, make_reader(source, root_));
  }

 private:
  MachineReader machine_;
  SysfsRoot root_;
};

}  // namespace

std::unique_ptr<SourceReader> stateless_reader(const SysfsRoot& root,
                                               Sample (*read)(const SysfsRoot&, const ReadRequest&)) {
  return std::make_unique<StatelessReader>(root, read);
}

Sample counter_sample(CounterBlocks blocks, const std::vector<Error>& problems) {
  const bool any_read = std::ranges::any_of(blocks, [](const CounterBlock& block) {
    return !block.failed &&
           (block.counters.empty() || std::ranges::any_of(block.counters, [](const RawCounter& counter) {
              return counter.value.has_value();
            }));
  });
  if (!any_read && problems.empty()) return {NotOffered{}};
  return partial_sample(std::move(blocks), any_read, problems);
}

Sample partial_sample(Payload payload, bool any_read, const std::vector<Error>& problems) {
  if (!any_read && !problems.empty()) return {problems.front()};
  Sample sample{std::move(payload)};
  for (const Error& problem : problems) sample.problems.push_back(problem.message);
  return sample;
}

Result<std::unique_ptr<Hardware>> open_kernel(const std::string& sysfs_root) {
  if (const auto top = list_directory(sysfs_root); !top) return Error{"sysfs root " + top.error().message};
  if (path_exists(sysfs_root + "/infiniband") || path_exists(sysfs_root + "/sys/class/infiniband")) {
    return Error{"sysfs root " + sysfs_root + ": name the folder that holds class/infiniband, as /sys does"};
  }
  return std::unique_ptr<Hardware>(std::make_unique<Kernel>(SysfsRoot(sysfs_root)));
}

}  // namespace rdmawatch
