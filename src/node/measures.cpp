#include "measures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "expected_ports.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/audit.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {

namespace {

// When a job loses a peer, its traffic stops and its timeouts begin. So events count only in stretches that
// had traffic, and were followed by more. Those of the newest readings may yet end in a connection given up.
std::uint64_t count_amid_traffic(const PortView& view, const Counter& counter, Duration window,
                                 double min_packet_rate) {
  constexpr int readings_to_give_up = 3;
  const Duration step = std::max<Duration>(view.observe(counter).front().series.last_span, 1s);
  std::uint64_t count = 0;
  Share newer;
  bool traffic_followed = false;
  for (Duration age{}; age < window;) {
    age = std::min(window, age + std::max(step, age / 4));
    const auto reach = share_of(view, {&counter}, counters::transmit_packets, age);
    if (!reach || reach->packets.span <= newer.packets.span) continue;
    const Growth packets{reach->packets.count - newer.packets.count,
                         reach->packets.span - newer.packets.span};
    const bool busy = packets.count > 0 && packets.per_second() >= min_packet_rate;
    if (busy && traffic_followed && age > readings_to_give_up * step)
      count += reach->events.count - newer.events.count;
    traffic_followed = busy;
    newer = *reach;
  }
  return count;
}

bool is_efa(const PortView& view) {
  return family_of_driver(view.device.entry.driver) == "efa";
}

std::uint64_t count_to_living_peers(const PortView& view, const Counter& counter, Duration window,
                                    double min_packet_rate) {
  // EFA's retries have no known limit, so any number may have gone to a peer that stopped answering.
  if (view.count({&counter}, window) == 0 || (is_efa(view) && connections_given_up(view, window) > 0))
    return 0;
  const std::uint64_t count = view.has_sums_only ? view.count({&counter}, window)
                                                 : count_amid_traffic(view, counter, window, min_packet_rate);
  return &counter == counters::ack_timeouts ? count - std::min(count, timeouts_of_lost_peers(view, window))
                                            : count;
}

}  // namespace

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
    if (!applies_to(context.node, expected, view) || !below(expected.rate, expected.lanes)) continue;
    return details::SlowLink{{rate, lanes}, {expected.rate, expected.lanes}, true};
  }
  // Fewer lanes at a higher rate are an upgrade.
  if (rate <= accepted.rate && below(accepted.rate, accepted.lanes))
    return details::SlowLink{{rate, lanes}, {accepted.rate, accepted.lanes}};
  const Oddity* odd = context.likeness.oddity(view.unit(), Trait::Rate);
  const AcceptedPort* example =
      odd != nullptr && odd->outvoted ? find_accepted(context.accepted, odd->example) : nullptr;
  if (example == nullptr || context.waivers.covers(view, Trait::Rate)) return std::nullopt;
  return details::SlowLink{{rate, lanes}, {example->rate, example->lanes}, false, odd->like_ports};
}

bool is_proven(const Details& shortfall) {
  if (const auto* link = std::get_if<details::SlowLink>(&shortfall)) return link->like_ports == 0;
  if (const auto* pcie = std::get_if<details::SlowPcie>(&shortfall)) return pcie->like_ports == 0;
  return std::holds_alternative<details::BondShort>(shortfall);
}

std::optional<Share> retransmits_to_living_peers(const PortView& view, Duration window,
                                                 double min_packet_rate) {
  auto resent = retransmits(view, window);
  if (!resent || !is_efa(view)) return resent;
  resent->events.count = std::min(
      resent->events.count,
      std::max(count_to_living_peers(view, *counters::retransmitted_packets, window, min_packet_rate),
               count_to_living_peers(view, *counters::ack_timeouts, window, min_packet_rate)));
  return resent;
}

std::optional<Stalls> stalls_of(const PortView& view, Duration window, double min_packet_rate) {
  using namespace counters;
  // These come after microseconds, and a lost acknowledgement's timeout after up to seconds.
  constexpr double quick = 0.01;
  std::optional<Stalls> worst;
  for (const auto& [counter, kind] :
       {std::pair{ack_timeouts, Stalls{"acknowledgement timeouts", 0, is_efa(view) ? quick : 1}},
        std::pair{adaptive_retransmits, Stalls{"adaptive retransmissions", 0, quick}},
        std::pair{impaired_connections, Stalls{"connections slowed down as impaired"}}}) {
    const auto all = view.growth({counter}, window);
    if (!all || all->span == Duration::zero()) continue;
    Stalls found = kind;
    found.count = count_to_living_peers(view, *counter, window, min_packet_rate);
    if (!worst || found.weighed() > worst->weighed()) worst = found;
  }
  return worst;
}

std::optional<std::string> module_trouble(const PortView& view, Duration window) {
  using namespace counters;
  for (const auto& [counter, words] :
       {std::pair{module_shorted, "has a short circuit"}, std::pair{module_too_hot, "is too hot"},
        std::pair{module_bus_stuck, "does not answer on its bus"}}) {
    if (view.count({counter}, window) > 0)
      return fmt::format("The driver has reported that the module {}.", words);
  }
  return std::nullopt;
}

bool has_zero_guid(const PortView& view) {
  if (view.link.layer != LinkLayer::InfiniBand || view.status == nullptr || view.up() == true) return false;
  const auto gid = parse_gid(view.status->default_gid);
  // A port without a link may show no GID at all, and then its prefix is 0 too.
  return gid && gid->guid == Guid{} &&
         (gid->prefix != 0 || (view.link.linked == true && !view.device.entry.guid));
}

std::string how_to_accept(const RuleContext& context, const DeviceEntry& device,
                          std::optional<PortNumber> port) {
  const bool expected = std::ranges::any_of(context.settings.expectations, [&](const Expectation& entry) {
    return entry.match.matches_device(device);
  });
  // After a boot without one card, the next may have taken its name.
  const bool shares_name = std::ranges::count(context.accepted, device.name,
                                              [](const auto& known) { return known.second.entry.name; }) > 1;
  return fmt::format(
      "If this is intended, {}run 'rdmawatch ack {}'.",
      expected ? "bring 'expect:' in the config up to date and " : "",
      unit_name(shares_name && !device.pci_address.empty() ? device.pci_address : device.name, port));
}

}  // namespace rdmawatch
