#include "rdmawatch/health/link_rules.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "rdmawatch/health/measures.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

// With FEC, errors come a codeword at a time. So one event gives several symbol errors, and can damage a few
// packets.
constexpr std::uint64_t symbols_of_one_event = 16;
constexpr std::uint64_t packets_of_many_events = 10;

std::optional<Severity> at_least_a_fault(std::optional<Severity> severity, bool is_fault,
                                         const RuleSettings& settings) {
  return is_fault ? std::max(severity, settings.mildest_fault()) : severity;
}

// Over the whole window even before it is full: the ratio can then only rise.
double graded_ratio(const PortEvidence& port, const Growth& errors, Duration window,
                    const RuleSettings& settings) {
  const auto count = static_cast<double>(errors.count);
  return count < settings.min_count ? 0 : bit_error_ratio(count, port.link.cable_rate, window);
}

// How much longer the errors so far keep the long window over its limit; nothing if it is not over.
std::optional<Duration> long_window_holds(const PortEvidence& port, const Series& errors,
                                          const RuleSettings& settings) {
  const Duration window = settings.long_window;
  if (window == Duration::zero() || !settings.long_warning) return std::nullopt;
  constexpr int slices = 24;
  std::optional<Duration> left;
  for (int newest = slices; newest > 0; --newest) {
    const Duration stretch = window * newest / slices;
    if (graded_ratio(port, port.growth(errors, stretch), window, settings) <= *settings.long_warning) break;
    left = window - stretch;
  }
  return left;
}

void judge_symbol_series(const LinkContext& link, const Observed& errors, JudgementBuilder& judgement) {
  const PortEvidence& port = link.port;
  const RuleSettings& settings = judgement.settings;
  Growth growth = port.growth(errors.series, settings.window);
  const auto recent = at_least_a_fault(settings.grade(graded_ratio(port, growth, settings.window, settings)),
                                       link.from_scan && growth.count > 0, settings);
  const auto left = long_window_holds(port, errors.series, settings);
  if (!recent && !growth.complete) judgement.unknown();
  if (!recent && !left) return;

  const Duration window = link.from_scan ? growth.span : recent ? settings.window : settings.long_window;
  if (!recent) growth = port.growth(errors.series, window);
  const auto arrived =
      port.growth({counters::receive_errors, counters::phy_crc_errors}, settings.window, errors.key.member);
  const std::uint64_t damaged = recent && arrived ? arrived->count : 0;
  Severity severity = recent.value_or(Severity::Warning);
  if (growth.count <= symbols_of_one_event && settings.critical == judgement.rule.defaults.critical)
    severity = std::min(severity, settings.mildest_fault().value_or(severity));
  if (damaged >= packets_of_many_events && settings.critical) severity = Severity::Critical;
  Finding& finding =
      judgement
          .raise(severity, bit_error_ratio(static_cast<double>(growth.count), port.link.cable_rate, window),
                 details::SymbolErrors{growth.count, errors.series.saturated, port.link.cable_rate, damaged})
          .on({errors.key.member}, errors.series.netdev);
  finding.evidence.window = window;
  if (!recent) finding.evidence.limit = settings.long_warning;
  if (left) finding.expiry = EvidenceExpiry{Severity::Warning, link.now + *left};
}

// Only discards on a lossless port are sure to be a fault, so only they may page, or alert by their number.
std::optional<Severity> grade_loss(const LinkContext& link, const Share& share, bool lossless,
                                   RuleSettings settings) {
  if (!lossless) settings.critical = settings.warning_count = std::nullopt;
  const bool too_many = settings.reaches_warning_count(static_cast<double>(share.events.count));
  return at_least_a_fault(share.grade(settings), too_many || (link.from_scan && share.events.count > 0),
                          settings);
}

Finding& raise_loss(JudgementBuilder& judgement, Severity severity, const details::Loss& loss) {
  constexpr std::array next_steps{
      "Packets waited too long to be sent: look for a stalled receiver or a full switch port beyond this "
      "link.",
      "Check that the switch obeys this host's pauses, that the buffer suits the cable's length, and the "
      "PCIe link.",
      "Look for discards and CRC errors on the switches along the path; 'rdmawatch diagnose' narrows it "
      "down."};
  Finding& finding = judgement.raise(severity, per_packet(loss.lost, loss.packets, 0).value_or(1), loss);
  finding.next_step = next_steps.at(static_cast<std::size_t>(loss.kind));
  return finding;
}

// Where nothing polls the state, the counter is the only witness of a drop.
void unknown_if_drops_are_unseen(const PortEvidence& port, JudgementBuilder& judgement) {
  if (port.link.polled_drops == nullptr) judgement.unknown_if_blind(port, {counters::link_downed});
}

}  // namespace

void judge_flapping(const LinkContext& link, JudgementBuilder& judgement) {
  const RuleSettings& settings = judgement.settings;
  if (!link.port.link.up.has_value() || link.watched < settings.window) judgement.unknown();
  unknown_if_drops_are_unseen(link.port, judgement);
  const Duration window = std::min(link.settled, settings.window);
  if (window == Duration::zero()) return;
  const details::Flapping seen{link_drops(link.port, window),
                               link.port.count({counters::retrainings}, window)};
  const auto count = static_cast<double>(seen.drops + seen.retrainings);
  auto severity = settings.grade(count);
  // Once it flaps, the port must be calm for a whole window after its last drop.
  if (count > 0) severity = std::max(severity, link.alerts.severity_of(RuleId::PortFlapping));
  if (severity) judgement.raise(*severity, count, seen);
}

void judge_drops(const LinkContext& link, JudgementBuilder& judgement) {
  const PortEvidence& port = link.port;
  // While the link is down, this may yet turn out to be an outage, or a shutdown.
  if (port.link.up != true) return judgement.unknown();
  unknown_if_drops_are_unseen(port, judgement);

  // A drop that another alert has told of is not told again.
  Duration window = std::min(link.settled, judgement.settings.window);
  for (const Precedence& other : judgement.rule.gives_way_to) {
    const auto last = link.alerts.tracker.last_firing(other.rule, link.alerts.unit);
    if (last && applies(other, port.link)) window = std::min(window, port.now - *last);
  }
  std::uint64_t drops = window > Duration::zero() ? link_drops(port, window) : 0;
  if (link.from_scan) drops += port.count({counters::retrainings}, window);
  if (drops == 0 && link.watched < judgement.settings.window) judgement.unknown();
  judgement.raise_at(static_cast<double>(drops), details::Dropped{});
}

void judge_symbol_errors(const LinkContext& link, JudgementBuilder& judgement) {
  const auto observed = symbol_error_series(link.port);
  if (link.port.link.linked != true || observed.empty()) return judgement.unknown();
  for (const Observed& errors : observed) {
    if (errors.fresh) judge_symbol_series(link, errors, judgement);
    if (!errors.usable) judgement.unknown();
  }
}

void judge_link_errors(const LinkContext& link, JudgementBuilder& judgement) {
  using namespace counters;
  const PortEvidence& port = link.port;
  const RuleSettings& settings = judgement.settings;
  const auto damaged = damaged_packets(port, settings.window);
  if (!damaged || !damaged->complete) judgement.unknown();
  judgement.unknown_if_blind(port, {receive_errors, phy_crc_errors, fec_uncorrectable});
  const details::LinkErrors seen{damaged.value_or(Growth{}).count,
                                 port.count({integrity_errors, overrun_errors}, settings.window)};
  const auto packets = static_cast<double>(seen.damaged_packets);
  const auto severity =
      at_least_a_fault(settings.grade(packets), seen.grave > 0 || (link.from_scan && packets > 0), settings);
  if (!severity) return;
  // Symbol errors tell the story only if they are as recent and as grave.
  if (port.count({symbol_errors, phy_symbol_errors}, settings.window) > 0 &&
      link.alerts.severity_of(RuleId::SymbolErrors) >= severity)
    return judgement.give_way_to(RuleId::SymbolErrors);
  judgement.raise(*severity, packets, seen);
}

void judge_packet_loss(const LinkContext& link, JudgementBuilder& judgement) {
  using namespace counters;
  const RuleSettings& settings = judgement.settings;
  judgement.unknown_if_blind(link.port,
                             {transmit_discards, receive_discards, priority_discards, phy_receive_discards,
                              out_of_sequence, receive_packets, transmit_packets});

  std::set<std::string> told;
  auto dropped = discards(link.port, link.roce, settings.window);
  // The most exact account first: one with a priority, then the port's.
  std::ranges::reverse(dropped);
  for (const auto& [share, kind, lossless, part, netdev] : dropped) {
    share.events.complete ? judgement.measured(part) : judgement.unknown();
    const auto severity = grade_loss(link, share, lossless, settings);
    if (!severity || (!told.insert(part.direction).second && netdev.empty())) continue;
    raise_loss(judgement, *severity, {kind, share.events, share.packets, lossless}).on(part, netdev);
  }

  // Without 64-bit counters, that of the packets is stuck within hours. A scan needs no share.
  if (const auto lost = link.port.growth({transmit_discards}, settings.window);
      link.from_scan && lost && link.port.blind_to({transmit_packets})) {
    if (const auto severity = grade_loss(link, {*lost}, true, settings))
      raise_loss(judgement, *severity, {details::Loss::Kind::Outbound, *lost, {}, true});
  }

  const auto sequence = sequence_errors(link.port, settings.window);
  // Packets dropped here leave gaps in the sequence too.
  if (!sequence || told.contains("received")) return;
  sequence->events.complete ? judgement.measured({}) : judgement.unknown();
  if (const auto severity = grade_loss(link, *sequence, false, settings))
    raise_loss(judgement, *severity,
               {details::Loss::Kind::OutOfSequence, sequence->events, sequence->packets});
}

void judge_store(const std::optional<Error>& failure, JudgementBuilder& judgement) {
  if (failure)
    judgement.raise_at(1,
                       "Baselines, history and alert state are not being saved: " + failure->message + ".");
}

}  // namespace rdmawatch
