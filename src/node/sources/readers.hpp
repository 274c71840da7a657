#pragma once

#include "rdmawatch/node/sources/hardware.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"

namespace rdmawatch {

Result<DeviceList> list_devices(const SysfsRoot& root, const DeviceFilter& filter);
// Fills in the netdev of `port`, and what lies under it, from sysfs alone.
void find_netdev(const SysfsRoot& root, const std::string& device, PortInfo& port);
void adopt_netdev(const SysfsRoot& root, const std::string& device, const std::string& netdev,
                  PortInfo& port);
// It may wait seconds for the kernel's network lock.
bool is_representor(const SysfsRoot& root, const std::string& netdev);
struct PciFunction {
  std::string directory;
  std::string address;
};
// The one that a device belongs to, found by following links only; or else the device's parent, without an
// address.
PciFunction find_pci_function(const std::string& device_directory);

// "0x15b3:0x1021:0x0023"; empty if the folder is no PCI function's.
std::string read_pci_model(const std::string& directory);

// Knows which PCI functions are no network cards, so that it reads those only once.
class MachineReader {
 public:
  MachineFacts read(const SysfsRoot& root);

 private:
  std::set<std::string> other_functions_;
};

// Those that the GIDs stand for, with their subnets. It asks the running kernel.
std::vector<PortAddress> read_ip_addresses(const SysfsRoot& root, const std::vector<GidEntry>& gids);

struct Cable {
  PortNumber port;
  std::string netdev;
};
// The netdevs that are this device's to read and that ethtool can reach, each once.
std::vector<Cable> cables_of(const SysfsRoot& root, const ReadRequest& request,
                             std::optional<LinkLayer> layer = {});

std::unique_ptr<SourceReader> make_inventory_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_state_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_speed_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_pma_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_driver_counter_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_ethtool_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_pcie_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_temperature_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_link_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_optics_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_resource_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_settings_reader(const SysfsRoot& root);

std::unique_ptr<SourceReader> make_devlink_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_workload_reader();

// A source without a case does not compile.
inline std::unique_ptr<SourceReader> make_reader(Source source, const SysfsRoot& root) {
  // clang-format off
  switch (source) {
    case Source::Inventory:      return make_inventory_reader(root);
    case Source::State:          return make_state_reader(root);
    case Source::Counters:       return make_pma_reader(root);
    case Source::DriverCounters: return make_driver_counter_reader(root);
    case Source::Ethtool:        return make_ethtool_reader(root);
    case Source::Pcie:           return make_pcie_reader(root);
    case Source::Temperature:    return make_temperature_reader(root);
    case Source::Link:           return make_link_reader(root);
    case Source::Optics:         return make_optics_reader(root);
    case Source::Resources:      return make_resource_reader(root);
    case Source::Speed:          return make_speed_reader(root);
    case Source::Dcb:            return make_settings_reader(root);
    case Source::Devlink:        return make_devlink_reader(root);
    case Source::Workloads:      return make_workload_reader();
  }
  // clang-format on
  return nullptr;
}

// Readers that keep nothing between readings are plain functions.
std::unique_ptr<SourceReader> stateless_reader(const SysfsRoot& root,
                                               Sample (*read)(const SysfsRoot&, const ReadRequest&));

// The payload with its problems, or the first problem alone if nothing could be read.
Sample partial_sample(Payload payload, bool any_read, const std::vector<Error>& problems);
// The blocks if anything in them could be read, else the first problem; NotOffered if there is neither.
Sample counter_sample(CounterBlocks blocks, const std::vector<Error>& problems);

}  // namespace rdmawatch
