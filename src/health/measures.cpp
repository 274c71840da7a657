#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/health/link_report.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

bool is_lossless(const PortEvidence& port, const RoceSettings& roce, const std::string& priority = "") {
  return port.link.layer == LinkLayer::InfiniBand || (roce.lossless && port.has_flow_control(priority));
}

// What was dropped is not among what was counted as carried.
Share with_dropped(Share share) {
  share.packets.count += share.events.count;
  return share;
}

}  // namespace

double bit_error_ratio(double errors, std::optional<BitRate> rate, Duration span) {
  return errors / (rate.value_or(fastest_link).bits_per_second * to_seconds(span));
}

std::optional<double> per_packet(const Growth& events, const Growth& packets, double min_packet_rate) {
  if (packets.count == 0 || events.span <= Duration::zero() || packets.per_second() < min_packet_rate)
    return std::nullopt;
  // As rates, since one of the two sources may be a reading ahead of the other.
  return events.per_second() / packets.per_second();
}

std::string describe(const Share& share, std::optional<double> ratio) {
  return fmt::format("{} in {} packets ({})", share.events.count,
                     format_quantity(static_cast<double>(share.packets.count)),
                     ratio ? format_percent(std::min(*ratio, 1.0)) : "too few for a ratio");
}

std::string_view details::to_string(Loss::Kind kind) {
  return kind == Loss::Kind::Outbound ? "outbound" : "inbound";
}

std::optional<Severity> Share::grade(const RuleSettings& settings) const {
  if (static_cast<double>(events.count) < settings.min_count) return std::nullopt;
  return settings.grade(ratio(settings).value_or(0));
}

std::optional<Share> share_of(const PortEvidence& port, Counters events, const Counter* packets,
                              Duration window) {
  const auto above = port.growth(events, window);
  if (!above || above->span == Duration::zero()) return std::nullopt;
  const auto below = port.growth({packets}, window);
  if (!below) return std::nullopt;
  return Share{*above, *below};
}

std::optional<Share> sequence_errors(const PortEvidence& port, Duration window) {
  return share_of(port, {counters::out_of_sequence}, counters::receive_packets, window);
}

std::uint64_t failed_work_requests(const PortEvidence& port, Duration window) {
  const std::uint64_t failed = port.count({counters::failed_requests}, window);
  return failed - std::min(failed, port.count({counters::flushed_requests}, window));
}

std::uint64_t connections_given_up(const PortEvidence& port, Duration window) {
  using namespace counters;
  if (const auto counted = port.growth({retries_exceeded, unresponsive_peers}, window)) return counted->count;
  // Older firmware has no such counter. There it shows as a request that failed amid timeouts.
  return std::min(failed_work_requests(port, window), port.count({ack_timeouts}, window));
}

std::uint64_t timeouts_of_lost_peers(const PortEvidence& port, Duration window) {
  constexpr std::uint64_t most_tries = 8;
  return std::min(port.count({counters::ack_timeouts}, window),
                  most_tries * connections_given_up(port, window));
}

std::optional<Share> retransmits(const PortEvidence& port, Duration window) {
  using namespace counters;
  if (const auto events = share_of(port, {retransmit_events}, transmit_packets, window)) return events;
  auto causes = share_of(port, {sequence_naks, implied_naks, ack_timeouts}, transmit_packets, window);
  if (causes) causes->events.count -= std::min(causes->events.count, timeouts_of_lost_peers(port, window));
  const auto packets = share_of(port, {retransmitted_packets}, transmit_packets, window);
  return packets && (!causes || packets->events.count > causes->events.count) ? packets : causes;
}

std::vector<Discards> discards(const PortEvidence& port, const RoceSettings& roce, Duration window) {
  using namespace counters;
  using enum details::Loss::Kind;
  std::vector<Discards> found;
  const auto add_whole_port = [&](const Counter* dropped, const Counter* carried, details::Loss::Kind kind,
                                  const char* direction) {
    if (const auto share = share_of(port, {dropped}, carried, window)) {
      found.push_back({with_dropped(*share),
                       kind,
                       share->events.count > 0 && is_lossless(port, roce),
                       {.direction = direction}});
    }
  };
  add_whole_port(transmit_discards, transmit_packets, Outbound, "sent");
  add_whole_port(receive_discards, receive_packets, Inbound, "received");

  // Broadcom counts by queue, and does not say which is RoCE's. Gaps in RoCE's sequence show that it was hit.
  const auto by_queue = share_of(port, {queue_discards}, receive_packets, window);
  if (by_queue && by_queue->events.count > port.count({receive_discards}, window) &&
      port.count({out_of_sequence}, window) > 0)
    found.push_back({with_dropped(*by_queue), Inbound, false, {.direction = "received"}});

  const auto by_priority = port.observe(*priority_discards);
  for (const Observed& dropped : by_priority.empty() ? port.observe(*phy_receive_discards) : by_priority) {
    const Series* carried =
        port.sibling(by_priority.empty() ? *phy_receive_packets : *priority_receive_packets, dropped.key);
    if (!dropped.usable || carried == nullptr) continue;
    const Share share{port.growth(dropped.series, window), port.growth(*carried, window)};
    const bool lossless = share.events.count > 0 && is_lossless(port, roce, dropped.key.detail);
    // Beside a lossless priority, the lossy ones carry other traffic, which is meant to be dropped.
    if (share.events.count > 0 && !lossless && is_lossless(port, roce)) continue;
    found.push_back({with_dropped(share),
                     Inbound,
                     lossless,
                     {dropped.key.member, dropped.key.detail, "received"},
                     dropped.series.netdev});
  }
  return found;
}

std::optional<Growth> damaged_packets(const PortEvidence& port, Duration window) {
  std::optional<Growth> most;
  for (const Counter* counter :
       {counters::receive_errors, counters::phy_crc_errors, counters::fec_uncorrectable}) {
    if (const auto growth = port.growth({counter}, window); growth && (!most || growth->count > most->count))
      most = growth;
  }
  return most;
}

std::vector<Observed> symbol_error_series(const PortEvidence& port) {
  auto own = port.observe(port.is_ethernet() ? *counters::phy_symbol_errors : *counters::symbol_errors);
  // An Ethernet port's PMA counter is mostly a constant 0, so it never stands in for one that failed.
  const auto tells = [&](const Observed& observed) {
    return observed.usable || (observed.fresh && port.growth(observed.series, 1h).count > 0);
  };
  if (std::ranges::any_of(own, tells) || (port.is_ethernet() && !own.empty())) return own;
  auto other = port.observe(port.is_ethernet() ? *counters::symbol_errors : *counters::phy_symbol_errors);
  return other.empty() ? own : other;
}

std::uint64_t link_drops(const PortEvidence& port, Duration window) {
  const MonoTime start = window_start(port.now, window);
  std::uint64_t drops = port.link.polled_drops != nullptr ? port.link.polled_drops->since(start) : 0;
  for (const Counter* witness : link_drop_counters()) {
    std::uint64_t seen = 0;
    for (const Observed& observed : port.observe(*witness))
      seen += port.growth_since(observed.series, start).count;
    drops = std::max(drops, seen);
  }
  return drops;
}

}  // namespace rdmawatch
