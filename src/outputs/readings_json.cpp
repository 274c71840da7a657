#include "rdmawatch/outputs/readings_json.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/port_meaning.hpp"

namespace rdmawatch {
namespace {

// The kernel forms a port's first GID from its GUID.
Json port_guid(const std::string& gid) {
  std::string digits = gid;
  std::erase(digits, ':');
  const auto guid = digits.size() == 32 ? parse_unsigned(digits.substr(16), 16) : std::nullopt;
  return guid ? Json(to_string(Guid{*guid})) : Json();
}

Json pcie_json(const Device& device, MonoTime now) {
  const auto* pcie = device.latest<PcieReading>(Source::Pcie, now);
  if (pcie == nullptr) return nullptr;
  return {{"link", name_or_null(pcie->links.current)},
          {"card", name_or_null(pcie->links.card)},
          {"slot", name_or_null(pcie->links.slot)}};
}

Json temperatures_json(const Device& device, MonoTime now) {
  Json list = Json::array();
  if (const auto* temperatures = device.latest<Temperatures>(Source::Temperature, now)) {
    for (const Temperature& temperature : *temperatures)
      list.push_back({{"sensor", temperature.sensor}, {"celsius", temperature.celsius}});
  }
  return list;
}

Json links_json(const Device& device, PortNumber port, MonoTime now) {
  Json list = Json::array();
  if (const auto* reading = device.latest<LinkReading>(Source::Link, now)) {
    for (const NetdevLink& link : reading->links) {
      if (link.port == port)
        list.push_back({{"netdev", link.netdev},
                        {"fec", or_null(link.fec)},
                        {"down_reason", or_null(link.down_reason)}});
    }
  }
  return list;
}

Json modules_json(const Device& device, PortNumber port, MonoTime now) {
  const auto lanes = [](const ModuleSensor& monitored) {
    Json values = Json::array();
    for (const auto& [lane, value] : monitored.values) values.push_back(value);
    return values;
  };
  const auto single = [](const ModuleSensor& monitored) {
    return monitored.values.empty() ? Json() : Json(monitored.values.begin()->second);
  };
  Json list = Json::array();
  const auto* modules = device.latest<Modules>(Source::Optics, now);
  if (modules == nullptr) return list;
  for (const Module& module : *modules) {
    if (module.port != port) continue;
    list.push_back({{"netdev", module.netdev},
                    {"standard", module.standard},
                    {"vendor", module.vendor},
                    {"part", module.part},
                    {"serial", module.serial},
                    {"celsius", single(module.celsius)},
                    {"supply_volts", single(module.supply_volts)},
                    {"receive_watts", lanes(module.receive_watts)},
                    {"transmit_watts", lanes(module.transmit_watts)},
                    {"bias_amperes", lanes(module.bias_amperes)}});
  }
  return list;
}

Json port_json(const Device& device, const Port& port, MonoTime now) {
  const PortStatus* fresh = device.status_of(port, now);
  const PortStatus status = fresh != nullptr ? *fresh : PortStatus{};
  const auto rate = status.rate();
  Json members = Json::array();
  for (const BondMember& member : status.members)
    members.push_back({{"netdev", member.netdev}, {"up", or_null(member.up)}});
  Json reported_rate;
  if (const auto& link = status.link_rate) {
    reported_rate = {{"bits_per_second", link->rate.bits_per_second},
                     {"lanes", or_null(link->lanes)},
                     {"generation", or_null(link->generation)}};
  }
  return {
      {"port", port.info.number},
      {"role", to_string(port.info.role)},
      {"up", or_null(status.up())},
      {"meaning", explain_port(port.info, status)},
      {"state", name_or_null(status.state)},
      {"state_id", or_null(status.state)},
      {"physical_state", name_or_null(status.physical_state)},
      {"physical_state_id", or_null(status.physical_state)},
      {"link_layer", to_string(port.info.link_layer)},
      {"rate_bits_per_second", rate ? Json(rate->bits_per_second) : Json()},
      {"reported_rate", reported_rate},
      {"lid", or_null(status.lid)},
      {"lmc", or_null(status.lmc)},
      {"sm_lid", or_null(status.sm_lid)},
      {"sm_service_level", or_null(status.sm_service_level)},
      {"capability_mask",
       status.capability_mask ? Json(fmt::format("{:#010x}", *status.capability_mask)) : Json()},
      {"port_guid", port_guid(status.default_gid)},
      {"default_gid", or_null(status.default_gid)},
      {"netdev", or_null(port.info.netdev)},
      {"bond_members", members},
      {"links", links_json(device, port.info.number, now)},
      {"modules", modules_json(device, port.info.number, now)},
  };
}

Json problems_json(const Device& device, MonoTime now) {
  Json problems = Json::array();
  for (const Source source : all_sources) {
    const SourceState& state = device.sources[source];
    const auto add = [&](const std::string& message) {
      problems.push_back({{"source", to_string(source)}, {"message", message}});
    };
    if (state.overdue(now) && (device.info || source == Source::Inventory)) add("no answer");
    if (state.failure) add(state.failure->message);
    for (const std::string& problem : state.problems) add(problem);
  }
  return problems;
}

void add_counters(Json& list, const Device& device, std::optional<PortNumber> port,
                  const CounterSet& counters, MonoTime now, bool growth) {
  for (const auto& [key, series] : counters.series()) {
    if (!device.is_current(series, now)) continue;
    const Counter& counter = *key.counter;
    const auto exact = [&](std::uint64_t count) { return exact_json(counter, count); };
    Json entry = series_json(device.entry.name, port, key, series.netdev);
    entry["value"] = series.raw <= UINT64_MAX / series.multiplier ? exact(series.raw * series.multiplier)
                                                                  : Json(series.value(counter));
    entry["saturated"] = series.saturated;
    if (growth) {
      const bool measured = series.last_span > Duration::zero() && !series.saturated;
      entry["growth"] = measured ? exact(series.last_growth) : Json();
      entry["per_second"] =
          measured ? Json(counter.in_base_unit(series.last_growth) / to_seconds(series.last_span)) : Json();
    }
    entry["origin"] = to_string(series.origin);
    entry["raw_name"] = series.spelling;
    entry["raw_value"] = series.raw;
    list.push_back(std::move(entry));
  }
}

}  // namespace

bool is_selected(const Device& device, const Selector& which) {
  return which.matches_device(device.entry) &&
         (!which.names_ports() || !device.info || matches_any_port(which, device));
}

Json status_json(const NodeHealth& health, const Selector& which, MonoTime now) {
  Json devices = Json::array();
  for (const Device* device : health.node().devices()) {
    if (!is_selected(*device, which)) continue;
    const DeviceEntry& entry = device->entry;
    const DeviceInfo info = device->info.value_or(DeviceInfo{});
    Json ports = Json::array();
    for (const auto& [number, port] : device->ports) {
      if (which.matches(entry, port.info)) ports.push_back(port_json(*device, port, now));
    }
    devices.push_back({
        {"device", entry.name},
        {"driver", or_null(entry.driver)},
        {"hca_type", or_null(info.hca_type)},
        {"node_type", or_null(info.node_type)},
        {"firmware", or_null(info.firmware)},
        {"hardware_revision", or_null(info.hardware_revision)},
        {"board_id", or_null(info.board_id)},
        {"description", or_null(info.description)},
        {"node_guid", name_or_null(entry.guid)},
        {"system_image_guid", name_or_null(info.system_image_guid)},
        {"pci_address", or_null(entry.pci_address)},
        {"function", to_string(entry.function)},
        {"parent_pci_address", or_null(entry.parent_pci_address)},
        {"numa_node", or_null(info.numa_node)},
        {"pcie", pcie_json(*device, now)},
        {"temperatures", temperatures_json(*device, now)},
        {"ports", ports},
        {"problems", problems_json(*device, now)},
    });
  }
  return {{"devices", devices}, {"advice", health.node().advice()}};
}

Json counters_json(const NodeHealth& health, const Selector& which, MonoTime now, bool growth) {
  Json counters = Json::array();
  Json problems = Json::array();
  for (const Device* device : health.node().devices()) {
    if (!is_selected(*device, which)) continue;
    add_counters(counters, *device, std::nullopt, device->counters, now, growth);
    for (const auto& [number, port] : device->ports) {
      if (which.matches(device->entry, port.info))
        add_counters(counters, *device, number, port.counters, now, growth);
    }
    for (Json& problem : problems_json(*device, now)) {
      problem["device"] = device->entry.name;
      problems.push_back(std::move(problem));
    }
  }
  return {{"counters", counters}, {"problems", problems}, {"advice", health.node().advice()}};
}

}  // namespace rdmawatch
