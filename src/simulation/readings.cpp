#include "readings.hpp"

#include <algorithm>

#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/model/roles.hpp"

namespace rdmawatch {
namespace {

CounterBlock read_block(const SimulatedCounters& counters, Origin origin, std::optional<PortNumber> port,
                        const std::string& netdev = "") {
  CounterBlock block{origin, port, netdev};
  block.counters.reserve(counters.size());
  for (const auto& [name, counter] : counters) {
    auto value = static_cast<std::uint64_t>(counter.value);
    const CatalogMatch* match = value > 15 ? match_spelling(origin, name, "mlx5") : nullptr;
    if (match != nullptr && !match->spelling->width.may_be_64) {
      const Width width = match->spelling->width;
      value = width.overflow == Overflow::Sticks ? std::min(value, width.maximum()) : value & width.maximum();
    }
    block.counters.push_back({name, value});
  }
  return block;
}

template <typename Items>
Payload if_any(Items items) {
  return items.empty() ? Payload(NotOffered{}) : Payload(std::move(items));
}

DeviceInfo inventory_of(const SimulatedDevice& device, const DeviceFilter& filter) {
  DeviceInfo info = device.info;
  for (const SimulatedPort& port : device.ports) info.ports.push_back(port.info);
  assign_roles(device.entry, info);
  for (PortInfo& port : std::exchange(info.ports, {}))
    (filter.admits(device.entry, port) ? info.ports : info.excluded_ports).push_back(std::move(port));
  return info;
}

// Those that are watched, and stand in for no other.
template <typename Visit>
void each_port(const SimulatedDevice& device, const ReadRequest& request, Visit visit) {
  for (const SimulatedPort& port : device.ports) {
    const auto known = std::ranges::find(request.info.ports, port.info.number, &PortInfo::number);
    if (known != request.info.ports.end() && !known->is_stand_in()) visit(port, *known);
  }
}

CounterBlocks counters_of(const SimulatedDevice& device, Source source, const ReadRequest& request) {
  CounterBlocks blocks;
  each_port(device, request, [&](const SimulatedPort& port, const PortInfo& info) {
    if (source == Source::Counters && speaks_for_function(request.info, info))
      blocks.push_back(read_block(port.pma, Origin::Pma, info.number));
    if (source == Source::DriverCounters)
      blocks.push_back(read_block(port.driver, Origin::Driver, info.number));
    for (const auto& [netdev, counters] : port.ethtool) {
      if (source == Source::Ethtool && request.netdevs.contains(netdev))
        blocks.push_back(read_block(counters, Origin::Ethtool, info.number, netdev));
    }
  });
  if (source == Source::DriverCounters)
    blocks.push_back(read_block(device.counters, Origin::Driver, std::nullopt));
  std::erase_if(blocks, [](const CounterBlock& block) { return block.counters.empty(); });
  return blocks;
}

Payload links_of(const SimulatedDevice& device, const ReadRequest& request) {
  LinkReading reading;
  each_port(device, request, [&](const SimulatedPort& port, const PortInfo& info) {
    for (const std::string& netdev : info.physical_netdevs()) {
      if (request.netdevs.contains(netdev))
        reading.links.push_back({info.number, netdev, "rs", port.status.linked() == false ? "no cable" : ""});
    }
  });
  return reading.links.empty() ? Payload(NotOffered{}) : Payload(std::move(reading));
}

NetworkSettings settings_of(const SimulatedDevice& device, const ReadRequest& request) {
  NetworkSettings all;
  each_port(device, request, [&](const SimulatedPort& port, const PortInfo& info) {
    PortSettings settings{info.number, port.gids, port.pkeys, {}, port.pkeys.front(), port.addresses};
    for (const std::string& netdev : info.physical_netdevs()) {
      if (request.netdevs.contains(netdev)) settings.netdevs.emplace_back(port.flow_control).netdev = netdev;
    }
    all.push_back(std::move(settings));
  });
  return all;
}

NetdevSpeeds speeds_of(const SimulatedDevice& device) {
  NetdevSpeeds speeds;
  for (const SimulatedPort& port : device.ports) {
    if (!port.status.netdev_speed) continue;
    speeds[port.info.netdev] = *port.status.netdev_speed;
    for (const std::string& member : port.info.members) speeds[member] = port.status.link_rate->rate;
  }
  return speeds;
}

}  // namespace

Payload read_simulated(const SimulatedDevice& device, Source source, const ReadRequest& request) {
  if (device.failing[source]) return system_error("simulated read", EIO);
  switch (source) {
    case Source::Inventory:
      return inventory_of(device, request.options->filter);
    case Source::State: {
      PortStatuses statuses;
      for (const SimulatedPort& port : device.ports) statuses.push_back(port.status);
      return statuses;
    }
    case Source::Counters:
    case Source::DriverCounters:
    case Source::Ethtool:
      return if_any(counters_of(device, source, request));
    case Source::Pcie:
      if (!device.pcie.current) return NotOffered{};
      return PcieReading{
          device.pcie, {read_block(device.aer, Origin::Aer, std::nullopt)}, device.pcie_above, device.gpus};
    case Source::Temperature:
      return if_any(device.temperatures);
    case Source::Link:
      return links_of(device, request);
    case Source::Optics:
      return request.options->optics ? if_any(device.modules) : NotOffered{};
    case Source::Resources:
      return if_any(device.resources);
    case Source::Dcb:
      return if_any(settings_of(device, request));
    case Source::Speed:
      return if_any(speeds_of(device));
    case Source::Devlink:
      return if_any(device.reporters);
    case Source::Workloads:
      return if_any(device.uses);
  }
  return NotOffered{};
}

}  // namespace rdmawatch
