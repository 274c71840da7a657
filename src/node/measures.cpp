#include "measures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/audit.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {
namespace {

// A priority is lossless if it has ever been paused, or if the driver lists pause counters for it but
// not for all eight, as mlx5 does for those with PFC. Without `priority`: any of them.
bool is_lossless(const PortView& view, const RoceSettings& roce, const std::string& priority = "") {
  if (view.port.info.link_layer == LinkLayer::InfiniBand) return true;
  if (!roce.lossless) return false;
  if (const PortSettings* settings = settings_of(view);
      settings != nullptr && !settings->netdevs.empty() && settings->netdevs[0].host.pfc) {
    const auto number = parse_unsigned(priority);
    return std::ranges::any_of(settings->netdevs, [&](const NetdevSettings& netdev) {
      const Priorities pfc = netdev.host.pfc.value_or(Priorities{});
      return netdev.link_pause == true || (number ? pfc.has(static_cast<Priority>(*number)) : !pfc.empty());
    });
  }
  const auto applies = [&](const Observed& pause) {
    return priority.empty() || pause.key.detail.empty() || pause.key.detail == priority;
  };
  const auto listed = view.observe(*counters::pfc_frames_received);
  const std::size_t cables = std::max<std::size_t>(1, view.port.info.members.size());
  if (listed.size() < 8 * cables && std::ranges::any_of(listed, applies)) return true;
  for (const PauseCounters& pause : pause_counters()) {
    for (const Counter* counter : {pause.frames, pause.time}) {
      if (std::ranges::any_of(view.observe(*counter),
                              [&](const Observed& seen) { return applies(seen) && seen.series.raw > 0; }))
        return true;
    }
  }
  return false;
}

// What was dropped is not among what was counted as carried.
Share with_dropped(Share share) {
  share.packets.count += share.events.count;
  return share;
}

}  // namespace

std::optional<Severity> Share::grade(const RuleSettings& settings) const {
  if (static_cast<double>(events.count) < settings.min_count) return std::nullopt;
  return settings.grade(ratio(settings).value_or(0));
}

std::string Share::describe(const RuleSettings& settings) const {
  const auto share = ratio(settings);
  return fmt::format("{} in {} packets ({})", events.count,
                     format_quantity(static_cast<double>(packets.count)),
                     share ? format_percent(std::min(*share, 1.0)) : "too few for a ratio");
}

std::optional<Share> share_of(const PortView& view, Counters events, const Counter* packets,
                              Duration window) {
  const auto above = view.growth(events, window);
  if (!above || above->span == Duration::zero()) return std::nullopt;
  const auto below = view.growth({packets}, window);
  if (!below) return std::nullopt;
  return Share{*above, *below};
}

std::optional<Share> sequence_errors(const PortView& view, Duration window) {
  return share_of(view, {counters::out_of_sequence}, counters::receive_packets, window);
}

std::optional<Share> retransmits(const PortView& view, Duration window) {
  using namespace counters;
  if (const auto events = share_of(view, {retransmit_events}, transmit_packets, window)) return events;
  const auto causes = share_of(view, {sequence_naks, implied_naks, ack_timeouts}, transmit_packets, window);
  const auto packets = share_of(view, {retransmitted_packets}, transmit_packets, window);
  return packets && (!causes || packets->events.count > causes->events.count) ? packets : causes;
}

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

std::vector<Discards> discards(const PortView& view, const RoceSettings& roce, Duration window) {
  using namespace counters;
  std::vector<Discards> found;
  const auto add_whole_port = [&](const Counter* dropped, const Counter* carried, std::string_view what,
                                  const char* direction) {
    if (const auto share = share_of(view, {dropped}, carried, window)) {
      found.push_back({with_dropped(*share),
                       what,
                       share->events.count > 0 && is_lossless(view, roce),
                       {.direction = direction}});
    }
  };
  add_whole_port(transmit_discards, transmit_packets, "outbound", "sent");
  add_whole_port(receive_discards, receive_packets, "inbound", "received");

  const auto by_priority = view.observe(*priority_discards);
  for (const Observed& dropped : by_priority.empty() ? view.observe(*phy_receive_discards) : by_priority) {
    const Series* carried =
        view.sibling(by_priority.empty() ? *phy_receive_packets : *priority_receive_packets, dropped.key);
    if (!dropped.usable || carried == nullptr) continue;
    const Share share{view.growth(dropped.series, window), view.growth(*carried, window)};
    const bool lossless = share.events.count > 0 && is_lossless(view, roce, dropped.key.detail);
    // Beside a lossless priority, the lossy ones carry other traffic, which is meant to be dropped.
    if (share.events.count > 0 && !lossless && is_lossless(view, roce)) continue;
    found.push_back({with_dropped(share),
                     "inbound",
                     lossless,
                     {dropped.key.member, dropped.key.detail, "received"},
                     dropped.series.netdev});
  }
  return found;
}

std::uint64_t link_drops(const PortView& view, Duration window) {
  const MonoTime start = window_start(view.now, window);
  std::uint64_t drops = view.port.drops.since(start);
  for (const Counter* witness : {counters::link_downed, counters::phy_link_downs, counters::carrier_losses}) {
    std::uint64_t seen = 0;
    view.each(*witness, [&](const Observed& observed) { seen += observed.series.window.since(start); });
    drops = std::max(drops, seen);
  }
  return drops;
}

std::optional<Growth> damaged_packets(const PortView& view, Duration window) {
  std::optional<Growth> most;
  for (const Counter* counter :
       {counters::receive_errors, counters::phy_crc_errors, counters::fec_uncorrectable}) {
    if (const auto growth = view.growth({counter}, window); growth && (!most || growth->count > most->count))
      most = growth;
  }
  return most;
}

std::vector<Observed> symbol_error_series(const PortView& view) {
  auto own = view.observe(view.is_ethernet() ? *counters::phy_symbol_errors : *counters::symbol_errors);
  // An Ethernet port's PMA counter is mostly a constant 0, so it never stands in for one that failed.
  const auto tells = [&](const Observed& observed) {
    return observed.usable || (observed.fresh && view.growth(observed.series, 1h).count > 0);
  };
  if (std::ranges::any_of(own, tells) || (view.is_ethernet() && !own.empty())) return own;
  auto other = view.observe(view.is_ethernet() ? *counters::symbol_errors : *counters::phy_symbol_errors);
  return other.empty() ? own : other;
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

std::optional<std::string> link_shortfall(const RuleContext& context, const PortView& view) {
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
    return fmt::format("Only {} of the bond's {} members {} up{}{}.", up, accepted.members_up,
                       up == 1 ? "is" : "are", down.empty() ? "" : "; down: ", join(down, ", "));
  }
  const auto rate = status.rate();
  const auto lanes = status.link_rate && !view.is_ethernet() ? status.link_rate->lanes : std::nullopt;
  const auto describe = [](std::optional<BitRate> speed, std::optional<unsigned> width) {
    if (!speed) return fmt::format("{}X", width.value_or(0));
    return format_bit_rate(*speed) + (width ? fmt::format(" ({}X)", *width) : "");
  };
  const auto below = [&](std::optional<BitRate> wanted_rate, std::optional<unsigned> wanted_lanes) {
    return (rate && rate < wanted_rate) || (lanes && lanes < wanted_lanes);
  };
  for (const Expectation& expected : context.settings.expectations) {
    if (!expected.match.matches(view.device.entry, view.port.info) || !below(expected.rate, expected.lanes))
      continue;
    return fmt::format("The link runs at {}, but {} is expected.", describe(rate, lanes),
                       describe(expected.rate, expected.lanes));
  }
  // Fewer lanes at a higher rate are an upgrade.
  if (rate > accepted.rate || !below(accepted.rate, accepted.lanes)) return std::nullopt;
  return fmt::format("The link runs at {}; it has run at {}.", describe(rate, lanes),
                     describe(accepted.rate, accepted.lanes));
}

std::optional<std::string> pcie_shortfall(const RuleContext& context, const Device& device) {
  const auto* pcie = device.latest<PcieReading>(Source::Pcie, context.now.mono);
  if (pcie == nullptr || !pcie->links.current) return std::nullopt;
  const PcieLink link = *pcie->links.current;
  for (const Expectation& expected : context.settings.expectations) {
    if (!expected.pcie || !matches_any_port(expected.match, device)) continue;
    if (link.gigatransfers < expected.pcie->gigatransfers || link.lanes < expected.pcie->lanes) {
      return fmt::format("The PCIe link runs at {}, but {} is expected.", to_string(link),
                         to_string(*expected.pcie));
    }
  }
  const auto accepted = context.accepted.find(device.id);
  if (accepted == context.accepted.end() || !accepted->second.pcie ||
      link.capacity() >= accepted->second.pcie->capacity())
    return std::nullopt;
  return fmt::format("The PCIe link runs at {}; it has run at {}.", to_string(link),
                     to_string(*accepted->second.pcie));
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

bool awaits_subnet_manager(const PortView& view) {
  return view.status != nullptr && view.port.info.link_layer == LinkLayer::InfiniBand &&
         view.status->linked() == true &&
         (view.status->state == LogicalState::Init || view.status->state == LogicalState::Armed);
}

}  // namespace rdmawatch
