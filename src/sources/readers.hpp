#pragma once

#include "rdmawatch/sources/hardware.hpp"
#include "rdmawatch/sources/sysfs.hpp"

namespace rdmawatch {

Result<Listing> list_devices(const SysfsRoot& root, const DeviceFilter& filter);
// Fills in the netdev of `port`, and what lies under it, from sysfs alone.
void find_netdev(const SysfsRoot& root, const std::string& device, PortInfo& port);
void adopt_netdev(const SysfsRoot& root, const std::string& netdev, PortInfo& port);

std::unique_ptr<SourceReader> make_inventory_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_state_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_pma_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_driver_counter_reader(const SysfsRoot& root);
std::unique_ptr<SourceReader> make_ethtool_reader(const SysfsRoot& root);

// Readers that keep nothing between readings are plain functions.
std::unique_ptr<SourceReader> stateless_reader(const SysfsRoot& root,
                                               Sample (*read)(const SysfsRoot&, const ReadRequest&));

// The blocks if anything in them could be read, else the first problem; NotOffered if there is neither.
Sample counter_sample(CounterBlocks blocks, const std::vector<Error>& problems);

}  // namespace rdmawatch
