// The PMA counters and the driver's own, from sysfs and RDMA netlink.
#include <algorithm>
#include <map>
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/node/sources/backoff.hpp"
#include "rdmawatch/node/sources/open_folder.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

constexpr const char* hidden_counters_advice =
    "sysfs has the ports but their counters are hidden, as they are in a container with its own network "
    "namespace. "
    "Use the host's network, or mount the host's /sys and pass --sysfs-root. Until then only what netlink "
    "offers is read";

struct Collected {
  CounterBlocks blocks;
  std::vector<Error> problems;
};

// The folders of counter files that one source of a device reads.
class CounterFolders {
 public:
  // Adds the counters in `directory` to `block`, and that to `collected`. False if there is no such folder.
  bool read(const std::string& directory, CounterBlock block, const ReadOptions& options,
            Collected& collected) {
    Folder& folder = folders_.try_emplace(directory, directory).first->second;
    if (const Status listed = folder.list(options.only_counters); !listed) {
      folders_.erase(directory);
      if (listed.error().code == ENOENT) return false;
      collected.problems.push_back(listed.error());
      return true;
    }
    block.counters.reserve(folder.names.size());
    for (const std::string& name : folder.names) {
      const auto value = folder.backoff.attempt(name, [&] { return folder.files.read_number(name); });
      if (!value) collected.problems.push_back(value.error());
      block.counters.push_back({printable(name), value ? std::optional(*value) : std::nullopt});
    }
    if (!block.counters.empty()) collected.blocks.push_back(std::move(block));
    return true;
  }

 private:
  struct Folder {
    explicit Folder(const std::string& directory) : files(directory) {}

    Status list(const std::set<std::string>& only) {
      const auto changed = files.refresh();
      if (!changed) return changed.error();
      if (!*changed && !names.empty()) return Done{};
      auto listed = list_directory(files.path());
      if (!listed) return listed.error();
      names = std::move(*listed);
      std::erase_if(names, [&](const std::string& name) {
        return name == "lifespan" || (!only.empty() && !only.contains(name));
      });
      // mlx5 caches a refresh only when its first counter was asked for. link_downed goes last, so
      // that a reading which holds the errors of a link drop also holds the drop.
      std::ranges::stable_partition(names,
                                    [](const std::string& name) { return name == "rx_write_requests"; });
      std::ranges::stable_partition(names, [](const std::string& name) { return name != "link_downed"; });
      return Done{};
    }

    OpenFolder files;
    std::vector<std::string> names;
    Backoff backoff;
  };

  std::map<std::string, Folder> folders_;
};

class PmaReader final : public SourceReader {
 public:
  explicit PmaReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    Collected collected;
    for (const PortInfo& port : request.info.ports) {
      const std::string directory = root_.port(request.entry.name, port.number);
      folders_.read(directory + "/counters", {Origin::Pma, port.number}, *request.options, collected);
      folders_.read(directory + "/counters_ext", {Origin::PmaExtended, port.number}, *request.options,
                    collected);
    }
    return counter_sample(std::move(collected.blocks), collected.problems);
  }

 private:
  SysfsRoot root_;
  CounterFolders folders_;
};

class DriverCounterReader final : public SourceReader {
 public:
  explicit DriverCounterReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    Collected collected;
    bool hidden = false;
    for (const PortInfo& port : request.info.ports) {
      const std::string port_directory = root_.port(request.entry.name, port.number);
      const std::string directory = port_directory + "/hw_counters";
      const bool by_netlink = read_by_netlink(request, port.number, collected);
      if (!by_netlink && folders_.read(directory, {Origin::Driver, port.number}, *request.options, collected))
        continue;
      const bool should_show = by_netlink || port.link_layer == LinkLayer::InfiniBand ||
                               family_of_driver(request.entry.driver).starts_with("mlx");
      hidden |= should_show && !path_exists(directory) && !path_exists(port_directory + "/counters");
    }
    folders_.read(root_.device(request.entry.name) + "/hw_counters", {Origin::Driver}, *request.options,
                  collected);
    Sample sample = counter_sample(std::move(collected.blocks), collected.problems);
    if (hidden) sample.advice = hidden_counters_advice;
    return sample;
  }

 private:
  // One refresh in the driver for all counters, where sysfs may cost one for each.
  bool read_by_netlink(const ReadRequest& request, PortNumber port, Collected& collected) {
    if (!request.info.kernel_index) return false;
    auto counters = backoff_.attempt(to_string(port),
                                     [&] { return nldev::statistics(*request.info.kernel_index, port); });
    if (!counters || counters->empty()) return false;
    collected.blocks.push_back({Origin::Driver, port, "", std::move(*counters)});
    return true;
  }

  SysfsRoot root_;
  CounterFolders folders_;
  Backoff backoff_;
};

}  // namespace

std::unique_ptr<SourceReader> make_pma_reader(const SysfsRoot& root) {
  return std::make_unique<PmaReader>(root);
}

std::unique_ptr<SourceReader> make_driver_counter_reader(const SysfsRoot& root) {
  return std::make_unique<DriverCounterReader>(root);
}

}  // namespace rdmawatch
