// The PMA counters and the driver's own, from sysfs and RDMA netlink.
#include <algorithm>
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/model/roles.hpp"
#include "rdmawatch/node/sources/backoff.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

constexpr const char* hidden_counters_advice =
    "sysfs has the ports but their counters are hidden, as they are in a container with its own network "
    "namespace. "
    "Use the host's network, or mount the host's /sys and pass --sysfs-root. Until then only what netlink "
    "offers is read";

struct CounterReadout {
  CounterBlocks blocks;
  std::vector<Error> problems;
};

// Adds the counters in `directory` to `block`, and that to `collected`. False if there is no such folder.
bool read_folder(const std::string& directory, CounterBlock block, const ReadOptions& options,
                 Backoff& backoff, CounterReadout& collected) {
  auto names = list_directory(directory);
  if (!names && names.error().code == ENOENT) return false;
  if (!names) {
    collected.problems.push_back(names.error());
    return true;
  }
  std::erase_if(*names, [&only = options.only_counters](const std::string& name) {
    return name == "lifespan" || (!only.empty() && !only.contains(name));
  });
  // mlx5 caches a refresh only when its first counter was asked for. link_downed goes last, so
  // that a reading which holds the errors of a link drop also holds the drop.
  std::ranges::stable_partition(*names, [](const std::string& name) { return name == "rx_write_requests"; });
  std::ranges::stable_partition(*names, [](const std::string& name) { return name != "link_downed"; });

  for (const std::string& name : *names) {
    const std::string path = std::string(directory).append("/").append(name);
    const auto value = backoff.attempt(path, [&] { return read_number(path); });
    if (!value) collected.problems.push_back(value.error());
    block.counters.push_back({printable(name), value ? std::optional(*value) : std::nullopt});
  }
  if (!block.counters.empty()) collected.blocks.push_back(std::move(block));
  return true;
}

class PmaReader final : public SourceReader {
 public:
  explicit PmaReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    CounterReadout collected;
    for (const PortInfo& port : request.info.ports) {
      if (!speaks_for_function(request.info, port)) continue;
      const std::string directory = root_.port(request.entry.name, port.number);
      read_folder(directory + "/counters", {Origin::Pma, port.number}, *request.options, backoff_, collected);
      read_folder(directory + "/counters_ext", {Origin::PmaExtended, port.number}, *request.options, backoff_,
                  collected);
    }
    return counter_sample(std::move(collected.blocks), collected.problems);
  }

 private:
  SysfsRoot root_;
  Backoff backoff_;
};

class DriverCounterReader final : public SourceReader {
 public:
  explicit DriverCounterReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    CounterReadout collected;
    bool hidden = false;
    for (const PortInfo& port : request.info.ports) {
      if (port.is_stand_in()) continue;
      const std::string port_directory = root_.port(request.entry.name, port.number);
      const std::string directory = port_directory + "/hw_counters";
      const bool by_netlink = read_by_netlink(request, port.number, collected);
      if (!by_netlink &&
          read_folder(directory, {Origin::Driver, port.number}, *request.options, backoff_, collected))
        continue;
      const bool should_show = by_netlink || port.link_layer == LinkLayer::InfiniBand ||
                               family_of_driver(request.entry.driver).starts_with("mlx");
      hidden |= should_show && !path_exists(directory) && !path_exists(port_directory + "/counters");
    }
    if (!std::ranges::all_of(request.info.ports, &PortInfo::is_stand_in))
      read_folder(root_.device(request.entry.name) + "/hw_counters", {Origin::Driver}, *request.options,
                  backoff_, collected);
    Sample sample = counter_sample(std::move(collected.blocks), collected.problems);
    if (hidden) sample.advice = hidden_counters_advice;
    return sample;
  }

 private:
  // One refresh in the driver for all counters, where sysfs may cost one for each.
  bool read_by_netlink(const ReadRequest& request, PortNumber port, CounterReadout& collected) {
    if (!request.info.kernel_index) return false;
    auto counters = backoff_.attempt(to_string(port),
                                     [&] { return nldev::statistics(*request.info.kernel_index, port); });
    if (!counters || counters->empty()) return false;
    collected.blocks.push_back({Origin::Driver, port, "", std::move(*counters)});
    return true;
  }

  SysfsRoot root_;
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
