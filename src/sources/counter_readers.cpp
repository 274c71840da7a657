// The PMA counters and the driver's own, from sysfs and RDMA netlink.
#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/sources/backoff.hpp"
#include "rdmawatch/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

constexpr const char* hidden_counters_advice =
    "sysfs has the ports but their counters are hidden, as they are in a container with its own network "
    "namespace. "
    "Use the host's network, or mount the host's /sys and pass --sysfs-root. Until then only what netlink "
    "offers is read";

class CounterFileReader : public SourceReader {
 public:
  explicit CounterFileReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request) final {
    blocks_.clear();
    problems_.clear();
    hidden_ = false;
    only_ = &request.options->only_counters;
    collect(request);
    Sample sample = counter_sample(std::move(blocks_), problems_);
    if (hidden_) sample.advice = hidden_counters_advice;
    return sample;
  }

 protected:
  virtual void collect(const ReadRequest& request) = 0;

  void read_directory(const std::string& directory, Origin origin, std::optional<PortNumber> port) {
    auto names = list_directory(directory);
    if (!names) {
      if (names.error().code != ENOENT) problems_.push_back(names.error());
      return;
    }
    std::erase_if(*names, [&](const std::string& name) {
      return name == "lifespan" || (!only_->empty() && !only_->contains(name));
    });
    // mlx5 caches a refresh only when its first counter was asked for. link_downed goes last, so
    // that a reading which holds the errors of a link drop also holds the drop.
    std::ranges::stable_partition(*names,
                                  [](const std::string& name) { return name == "rx_write_requests"; });
    std::ranges::stable_partition(*names, [](const std::string& name) { return name != "link_downed"; });
    CounterBlock block{origin, port};
    const std::string prefix = directory + "/";
    for (const std::string& name : *names) {
      const std::string path = prefix + name;
      const auto value = backoff_.attempt(path, [&] { return read_number(path); });
      if (!value) problems_.push_back(value.error());
      block.counters.push_back({printable(name), value ? std::optional(*value) : std::nullopt});
    }
    if (!block.counters.empty()) blocks_.push_back(std::move(block));
  }

  SysfsRoot root_;
  Backoff backoff_;
  CounterBlocks blocks_;
  std::vector<Error> problems_;
  const std::set<std::string>* only_ = nullptr;
  bool hidden_ = false;
};

class PmaReader final : public CounterFileReader {
  using CounterFileReader::CounterFileReader;

  void collect(const ReadRequest& request) override {
    for (const PortInfo& port : request.info.ports) {
      const std::string directory = root_.port(request.entry.name, port.number);
      read_directory(directory + "/counters", Origin::Pma, port.number);
      read_directory(directory + "/counters_ext", Origin::PmaExtended, port.number);
    }
  }
};

class DriverCounterReader final : public CounterFileReader {
  using CounterFileReader::CounterFileReader;

  void collect(const ReadRequest& request) override {
    for (const PortInfo& port : request.info.ports) {
      const std::string directory = root_.port(request.entry.name, port.number) + "/hw_counters";
      const bool by_netlink = read_by_netlink(request, port.number, directory);
      if (!by_netlink) read_directory(directory, Origin::Driver, port.number);
      const bool should_show = by_netlink || port.link_layer == LinkLayer::InfiniBand ||
                               family_of_driver(request.entry.driver).starts_with("mlx");
      hidden_ |= should_show && !path_exists(directory) &&
                 !path_exists(root_.port(request.entry.name, port.number) + "/counters");
    }
    read_directory(root_.device(request.entry.name) + "/hw_counters", Origin::Driver, std::nullopt);
  }

  // One refresh in the driver for all counters, where sysfs may cost one for each.
  bool read_by_netlink(const ReadRequest& request, PortNumber port, const std::string& directory) {
    if (!request.info.kernel_index) return false;
    auto counters =
        backoff_.attempt(directory, [&] { return nldev::statistics(*request.info.kernel_index, port); });
    if (!counters || counters->empty()) return false;
    blocks_.push_back({Origin::Driver, port, "", std::move(*counters)});
    return true;
  }
};

}  // namespace

std::unique_ptr<SourceReader> make_pma_reader(const SysfsRoot& root) {
  return std::make_unique<PmaReader>(root);
}

std::unique_ptr<SourceReader> make_driver_counter_reader(const SysfsRoot& root) {
  return std::make_unique<DriverCounterReader>(root);
}

}  // namespace rdmawatch
