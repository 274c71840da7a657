// The steps on errors, loss and congestion.
#include <algorithm>

#include "examiner.hpp"
#include "rdmawatch/node/pauses.hpp"

namespace rdmawatch {
namespace {

// First choices that no real fleet has tested.
constexpr std::uint64_t corrupt_packets = 10;
constexpr double least_events = 100;
constexpr double unbuffered_share = 1e-5;
constexpr double ignored_share = 0.1;
constexpr double stalled_share = 0.1;

void keep(std::vector<ErrorCount>& found, const std::optional<ErrorCount>& symptom) {
  if (symptom) found.push_back(*symptom);
}

}  // namespace

void Examiner::physical() {
  using namespace counters;
  const RuleSettings symbols = rule(RuleId::SymbolErrors);
  const auto series = symbol_error_series(view_);
  const Counter* symbol_counter = series.empty() ? symbol_errors : series.front().key.counter;
  const double ratio_of_one = bit_error_ratio(1, view_.link.cable_rate, std::max(window_, symbols.window));
  keep(found_.cable,
       count("symbol errors", {symbol_counter},
             std::ceil(std::max({symbols.min_count, trouble_threshold(symbols) / ratio_of_one, 1.0}))));
  keep(found_.cable, count("damaged packets", {receive_errors, phy_crc_errors, fec_uncorrectable},
                           damaged_packets(view_, window_), trouble_threshold(rule(RuleId::LinkErrors))));
  if (!view_.is_ethernet())
    keep(found_.cable, count("link integrity or overrun errors", {integrity_errors, overrun_errors}, 1));
  const Duration settled = view_.has_sums_only ? window_ : context_.settled(view_.device, window_);
  const std::uint64_t drops =
      settled == Duration::zero() ? 0 : link_drops(view_, settled) + view_.count({retrainings}, settled);
  keep(found_.cable, count(drops_row, {link_downed}, Growth{drops, window_},
                           trouble_threshold(rule(RuleId::PortFlapping))));
  found_.upstream_corruption =
      count("packets corrupted on an earlier hop", {remote_physical_errors, icrc_errors}, corrupt_packets);
}

void Examiner::loss() {
  using namespace counters;
  // These limits on a number hold for the rule's own window, and for discards only where none should be.
  const auto for_window = [&](RuleSettings settings, bool by_number) {
    const double windows = std::max(1.0, to_seconds(window_) / to_seconds(settings.window));
    settings.warning_count =
        by_number && settings.warning_count ? Threshold(*settings.warning_count * windows) : std::nullopt;
    return settings;
  };
  const RuleSettings settings = rule(RuleId::PacketLoss);
  const auto dropped = discards(view_, context_.settings.roce, window_);
  const auto worst = std::ranges::max_element(dropped, {}, [&](const Discards& entry) {
    return std::pair(entry.share.grade(settings), entry.share.events.count);
  });
  const bool any = worst != dropped.end();
  const auto here =
      share("discards by this port", transmit_discards, transmit_packets,
            any ? std::optional(worst->share) : std::nullopt, for_window(settings, any && worst->lossless));
  const auto sequence = sequence_errors(view_, window_);
  const auto gaps =
      share("sequence errors", out_of_sequence, receive_packets, sequence, for_window(settings, false));
  const auto again = retransmits_to_living_peers(view_, window_, rule(RuleId::Retransmits).min_packet_rate);
  const auto resent =
      share("retransmissions", ack_timeouts, nullptr, again, for_window(rule(RuleId::Retransmits), false));
  using enum PacketLoss::Seen;
  if (here) {
    found_.loss = {AsDiscards, *here, worst->kind};
  } else if (gaps) {
    found_.loss = {AsSequenceErrors, *gaps};
  } else if (resent) {
    found_.loss = {AsRetransmissions, *resent};
  }
  found_.lost_packets = here     ? worst->share.events.count
                        : gaps   ? sequence->events.count
                        : resent ? again->events.count
                                 : 0;

  const RuleSettings limits = for_window(rule(RuleId::Retransmits), true);
  const auto stalls = stalls_of(view_, window_, limits.min_packet_rate);
  if (found_.loss) return;
  if (!stalls || !limits.reaches_warning_count(stalls->weighed())) {
    for (const auto& [counter, what] :
         {std::pair{adaptive_retransmits, "adaptive retransmissions"},
          std::pair{impaired_connections, "connections slowed down as impaired"}}) {
      if (const std::uint64_t seen = view_.count({counter}, window_))
        found_.below_limit["loss"].push_back({what, seen});
    }
    return;
  }
  const ErrorCount counted{std::string(stalls->what), stalls->count};
  add({counted.what, Outcome::Trouble, std::to_string(counted.count), static_cast<double>(counted.count),
       fmt::format("{:g}", *limits.warning_count / stalls->weight)});
  found_.loss = {.seen = AsStalls, .stalls = counted};
  found_.lost_packets = counted.count;
}

std::optional<Paused> Examiner::pauses(std::string_view direction) {
  const RuleSettings settings = rule(RuleId::PfcPauseGrowth);
  const std::string name = fmt::format("pauses {}", direction);
  std::optional<Measurement> worst;
  Paused paused;
  double worst_excess = -1;
  for (const PauseCounters& pause : pause_counters()) {
    if (pause.direction != direction) continue;
    for (const Observed& observed : observe_pauses(view_, pause, pause.time)) {
      const bool timed = observed.key.counter == pause.time;
      const Growth growth = view_.growth(observed.series, window_);
      if (!observed.usable || growth.span == Duration::zero()) continue;
      const double value = timed ? paused_share(growth.count, growth.span) : growth.per_second();
      const double threshold =
          timed ? trouble_threshold(settings) : settings.warning_frame_rate.value_or(HUGE_VAL);
      if (value / threshold <= worst_excess) continue;
      worst_excess = value / threshold;
      const auto usual = context_.usual.of(view_.unit(), observed.key);
      paused = {direction == "sent", timed, value, observed.key.detail};
      worst = {name,
               outcome_of(value > 0 && value >= threshold),
               paused.amount(value) + paused.where(),
               value,
               paused.amount(threshold),
               usual ? paused.amount(*usual / observed.key.counter->divisor) : ""};
    }
  }
  if (!worst) {
    add_unmeasured(name, {counters::pfc_frames_received});
    return std::nullopt;
  }
  if (add(*worst)) return paused;
  if (paused.value > 0) found_.below_limit.try_emplace(steps_.back().name);
  return std::nullopt;
}

void Examiner::transmit_waiting() {
  using namespace counters;
  const auto waited = share_of(view_, {transmit_wait}, transmit_packets, window_);
  if (!waited) return add_unmeasured("wait to send", {transmit_wait});
  if (waited->events.count > 0) found_.below_limit.try_emplace(steps_.back().name);
  const RuleSettings settings = rule(RuleId::Congestion);
  const auto ticks = waited->ratio(settings);
  const auto usual = usual_wait(context_.usual, view_.unit());
  const std::string text = ticks ? fmt::format("{:.3g} ticks a packet", *ticks) : "too little traffic";
  if (!ticks || !usual) {
    add({"wait to send", ticks == 0.0 ? Outcome::Fine : Outcome::Unmeasured,
         text + (usual ? "" : "; what is usual takes a day to learn"), ticks});
    return;
  }
  const double multiple = settings.info.value_or(trouble_threshold(settings));
  if (add({"wait to send", outcome_of(*ticks >= multiple * *usual), text, ticks,
           fmt::format("{:g} times the usual", multiple), fmt::format("{:.3g} ticks a packet", *usual)})) {
    found_.waiting_to_send = TransmitWait{*ticks / *usual};
  }
}

void Examiner::congestion() {
  using namespace counters;
  if (!view_.is_ethernet()) return transmit_waiting();
  const auto marks = share_of(view_, {ecn_marked}, receive_packets, window_);
  if (const auto marked = share("ECN marks", ecn_marked, receive_packets, marks, rule(RuleId::EcnMarking)))
    found_.marked = EcnMarks{*marked};
  // A switch marks before it drops. So marks that keep pace with the loss explain it, however small their
  // share.
  if (!found_.marked && found_.loss && marks &&
      marks->events.count >= std::max<std::uint64_t>(found_.lost_packets, 100))
    found_.marked = EcnMarks{std::min(1.0, per_packet(marks->events, marks->packets, 0).value_or(1))};
  found_.paused_by_network = pauses("received");
  found_.pausing_network = pauses("sent");

  const auto handled = view_.growth({cnp_handled}, window_);
  const double heeded = static_cast<double>(handled.value_or(Growth{}).count);
  found_.ignored_notifications = count("congestion notifications ignored", {cnp_ignored},
                                       std::max(least_events, std::ceil(ignored_share * heeded)));
  found_.ecn_silent = marks && handled && marks->events.count == 0 && handled->count == 0;
}

void Examiner::receiver() {
  using namespace counters;
  // A few are normal at speed, and a few beside much loss do not explain it.
  const auto events = [&](const Counter* counter) {
    return static_cast<double>(view_.count({counter}, window_));
  };
  const double buffer_events = std::ceil(
      std::max({least_events, unbuffered_share * events(receive_packets), events(out_of_sequence) / 2}));
  keep(found_.receiver_stalls,
       count("packets without a receive buffer", {out_of_buffer, rnr_naks_sent}, buffer_events));
  found_.peer_without_buffers =
      count("refusals by peers without a buffer", {rnr_naks_received}, buffer_events);
  const auto stalls = view_.growth({pcie_read_stalls, pcie_write_stalls}, window_);
  const double threshold =
      std::ceil(std::max(1.0, stalled_share * to_seconds(stalls.value_or(Growth{}).span)));
  keep(found_.receiver_stalls,
       count("seconds of PCIe stalls", {pcie_write_stalls, pcie_read_stalls}, stalls, threshold));
}

}  // namespace rdmawatch
