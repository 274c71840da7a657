#include "measures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/audit.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {

double Latency::rise() const {
  return *median - *usual < least_rise ? 0 : to_seconds(*median - *usual) / to_seconds(*usual);
}

std::vector<Latency> latencies(const RuleContext& context, const PortView& view, Duration window) {
  std::vector<Latency> found;
  for (const auto& [name, path] : context.probes.paths()) {
    if (!path.leaves_by(view.device.entry.name, view.port.info.number)) continue;
    found.push_back(
        {name, path.last.peer, context.probes.fresh(view.now) ? path.median(view.now, window) : std::nullopt,
         context.probes.usual(name, context.settings.probe_learning), context.settings.probe_least_rise});
  }
  return found;
}

std::optional<double> usual_ratio(const UsualRates& usual, const UnitId& unit, const Counter* events,
                                  const Counter* packets) {
  if (packets == nullptr) return std::nullopt;
  const auto above = usual.of(unit, {events});
  const auto below = usual.of(unit, {packets});
  if (!above || !below || *below <= 0) return std::nullopt;
  return *above / *below;
}

std::optional<double> usual_wait(const UsualRates& usual, const UnitId& unit) {
  constexpr double least_ticks = 0.01;
  const auto ticks = usual_ratio(usual, unit, counters::transmit_wait, counters::transmit_packets);
  return ticks ? std::optional(std::max(*ticks, least_ticks)) : std::nullopt;
}

std::optional<Details> link_shortfall(const RuleContext& context, const PortView& view) {
  if (view.up() != true) return std::nullopt;
  const PortStatus& status = *view.status;
  const AcceptedPort* known = find_accepted(context.accepted, view.unit());
  static const AcceptedPort never_seen;
  const AcceptedPort& accepted = known != nullptr ? *known : never_seen;

  if (const auto up =
          std::ranges::count_if(status.members, [](const BondMember& member) { return member.up != false; });
      up < accepted.members_up) {
    std::vector<std::string> down;
    for (const BondMember& member : status.members) {
      if (member.up == false) down.push_back(member.netdev);
    }
    return details::BondShort{static_cast<unsigned>(up), static_cast<unsigned>(accepted.members_up), down};
  }
  const auto rate = status.rate();
  const auto lanes = status.link_rate && !view.is_ethernet() ? status.link_rate->lanes : std::nullopt;
  const auto below = [&](std::optional<BitRate> wanted_rate, std::optional<unsigned> wanted_lanes) {
    return (rate && rate < wanted_rate) || (lanes && lanes < wanted_lanes);
  };
  for (const Expectation& expected : context.settings.expectations) {
    if (!expected.match.matches(view.device.entry, view.port.info) || !below(expected.rate, expected.lanes))
      continue;
    return details::SlowLink{{rate, lanes}, {expected.rate, expected.lanes}, true};
  }
  // Fewer lanes at a higher rate are an upgrade.
  if (rate > accepted.rate || !below(accepted.rate, accepted.lanes)) return std::nullopt;
  return details::SlowLink{{rate, lanes}, {accepted.rate, accepted.lanes}};
}

std::optional<Details> pcie_shortfall(const RuleContext& context, const Device& device) {
  const auto* pcie = device.latest<PcieReading>(Source::Pcie, context.now.mono);
  if (pcie == nullptr || !pcie->links.current) return std::nullopt;
  const PcieLink link = *pcie->links.current;
  for (const Expectation& expected : context.settings.expectations) {
    if (!expected.pcie || !matches_any_port(expected.match, device)) continue;
    if (link.gigatransfers < expected.pcie->gigatransfers || link.lanes < expected.pcie->lanes)
      return details::SlowPcie{link, *expected.pcie, true};
  }
  const auto accepted = context.accepted.find(device.id);
  if (accepted == context.accepted.end() || !accepted->second.pcie ||
      link.capacity() >= accepted->second.pcie->capacity())
    return std::nullopt;
  return details::SlowPcie{link, *accepted->second.pcie};
}

std::string how_to_accept(const RuleContext& context, const DeviceEntry& device,
                          std::optional<PortNumber> port) {
  const bool expected = std::ranges::any_of(context.settings.expectations, [&](const Expectation& entry) {
    return entry.match.matches_device(device);
  });
  return fmt::format("If this is intended, {}run 'rdmawatch ack {}'.",
                     expected ? "bring 'expect:' in the config up to date and " : "",
                     unit_name(device.name, port));
}

}  // namespace rdmawatch
