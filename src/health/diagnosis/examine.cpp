#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "../known_counters.hpp"
#include "../measures.hpp"
#include "examination.hpp"
#include "rdmawatch/health/pauses.hpp"

namespace rdmawatch {
namespace {

using namespace counters;

// First choices that no real fleet has tested.
constexpr std::uint64_t corrupt_packets = 10;
constexpr double least_events = 100;
constexpr double unbuffered_share = 1e-5;
constexpr double ignored_share = 0.1;
constexpr double stalled_share = 0.1;
constexpr double full_share = 0.9;
constexpr double uneven_share = 0.8;
constexpr double fallen_share = 0.5;
constexpr Duration earlier_stretch = 5min;

Outcome outcome_of(bool trouble) {
  return trouble ? Outcome::Trouble : Outcome::Fine;
}

// The threshold at which a rule's finding is more than information.
double trouble_threshold(const RuleSettings& settings) {
  return settings.warning.value_or(settings.critical.value_or(HUGE_VAL));
}

class Examiner {
 public:
  Examiner(const Situation& situation, const PortView& view, Duration window)
      : situation_(situation), view_(view), window_(window) {}

  Examination run() && {
    begin("physical");
    physical();
    begin("loss");
    loss();
    begin("congestion");
    congestion();
    receiver();
    begin("latency");
    latency();
    begin("bandwidth");
    bandwidth();
    return {std::move(steps_), std::move(found_)};
  }

 private:
  void begin(const char* name) { steps_.push_back({name}); }
  bool add(Measurement measurement) {
    return steps_.back().measurements.emplace_back(std::move(measurement)).outcome == Outcome::Trouble;
  }

  RuleSettings rule(std::string_view name) const {
    return settings_for(builtin_rule(name), situation_.settings, view_.device.entry, {&view_.port.info, 1});
  }

  void latency() {
    const RuleSettings settings = rule("RdmaLatencyDeviation");
    const auto paths = latencies(situation_, view_, std::min(window_, settings.window));
    if (paths.empty())
      add({"round trip", Outcome::Unmeasured,
           "no peer is probed through this port; see 'probe:' in the config"});
    for (const Latency& path : paths) {
      const std::string name = "round trip to " + path.peer;
      if (!path.median || !path.usual) {
        add({name, Outcome::Unmeasured,
             path.median ? format_latency(*path.median) + ", but the usual is not known yet" : "no answer"});
      } else if (add({name, outcome_of(path.rise() >= trouble_threshold(settings)),
                      format_latency(*path.median), to_seconds(*path.median),
                      format_percent(trouble_threshold(settings)) + " over the usual",
                      format_latency(*path.usual)})) {
        found_.slow_paths +=
            fmt::format("{}{} is {}, usually {}", found_.slow_paths.empty() ? "the " : "; the ", name,
                        format_latency(*path.median), format_latency(*path.usual));
      }
    }
  }

  bool add_unmeasured(const std::string& name, Counters needed) {
    const bool stuck = std::ranges::any_of(needed, [&](const Counter* counter) {
      return std::ranges::any_of(view_.observe(*counter),
                                 [](const Observed& observed) { return observed.series.saturated; });
    });
    const bool exists =
        std::ranges::any_of(needed, [&](const Counter* counter) { return !view_.observe(*counter).empty(); });
    return add({name, Outcome::Unmeasured,
                stuck    ? "a counter is stuck at its maximum"
                : exists ? "no two fresh readings"
                         : "this NIC has no such counter"});
  }

  // Returns a clause such as "40 symbol errors" if the count is trouble, else nothing.
  std::string count(const std::string& name, Counters needed, const std::optional<Growth>& growth,
                    double threshold) {
    if (!growth || growth->span == Duration::zero()) return add_unmeasured(name, needed), "";
    const auto seen = static_cast<double>(growth->count);
    const auto usual = situation_.usual.of(view_.unit(), {*needed.begin()});
    const bool trouble = add({name, outcome_of(seen >= threshold), std::to_string(growth->count), seen,
                              fmt::format("{:g}", threshold),
                              usual ? format_quantity(*usual * to_seconds(growth->span)) : ""});
    return trouble ? fmt::format("{} {}", growth->count, name) : "";
  }
  std::string count(const std::string& name, Counters needed, double threshold) {
    return count(name, needed, view_.growth(needed, window_), threshold);
  }

  // Returns the share in per cent if it is trouble, else nothing.
  std::string share(const std::string& name, const Counter* events, const Counter* packets,
                    const std::optional<Share>& measured, const RuleSettings& settings) {
    if (!measured) return add_unmeasured(name, {events}), "";
    const auto usual = usual_ratio(situation_.usual, view_.unit(), events, packets);
    const auto ratio = measured->ratio(settings);
    const Outcome outcome = !ratio && measured->events.count > 0
                                ? Outcome::Unmeasured
                                : outcome_of(measured->grade(settings) > Severity::Info);
    const bool trouble =
        add({name, outcome, measured->describe(settings), ratio, format_percent(trouble_threshold(settings)),
             usual ? format_percent(*usual) : ""});
    return trouble ? format_percent(std::min(*ratio, 1.0)) : "";
  }

  static void keep(std::vector<std::string>& clauses, std::string clause) {
    if (!clause.empty()) clauses.push_back(std::move(clause));
  }

  void physical() {
    const RuleSettings symbols = rule("RdmaSymbolErrors");
    const auto series = symbol_error_series(view_);
    const Counter* symbol_counter = series.empty() ? symbol_errors : series.front().key.counter;
    const double bits = view_.cable_rate().value_or(fastest_link).bits_per_second *
                        to_seconds(std::max(window_, symbols.window));
    keep(found_.cable,
         count("symbol errors", {symbol_counter},
               std::ceil(std::max({symbols.min_count, trouble_threshold(symbols) * bits, 1.0}))));
    keep(found_.cable, count("damaged packets", {receive_errors, phy_crc_errors, fec_uncorrectable},
                             damaged_packets(view_, window_), trouble_threshold(rule("RdmaLinkErrors"))));
    if (!view_.is_ethernet())
      keep(found_.cable, count("link integrity or overrun errors", {integrity_errors, overrun_errors}, 1));
    const Duration settled = situation_.after_boot(window_);
    const std::uint64_t drops =
        settled == Duration::zero()
            ? 0
            : link_drops(view_, settled) + view_.growth({retrainings}, settled).value_or(Growth{}).count;
    keep(found_.cable, count("link drops or retrainings", {link_downed}, Growth{drops, window_},
                             trouble_threshold(rule("RdmaPortFlapping"))));
    found_.upstream_corruption =
        count("packets corrupted on an earlier hop", {remote_physical_errors, icrc_errors}, corrupt_packets);
  }

  void loss() {
    const RuleSettings settings = rule("RdmaPacketLoss");
    const auto dropped = discards(view_, situation_.settings.roce, window_);
    const auto worst = std::ranges::max_element(dropped, {}, [&](const Discards& entry) {
      return std::pair(entry.share.grade(settings), entry.share.events.count);
    });
    const std::string here =
        share("discards by this port", transmit_discards, transmit_packets,
              worst == dropped.end() ? std::nullopt : std::optional(worst->share), settings);
    const std::string gaps =
        share("sequence errors", out_of_sequence, receive_packets, sequence_errors(view_, window_), settings);
    const std::string resent =
        share("retransmissions", ack_timeouts, nullptr, retransmits(view_, window_), rule("RdmaRetransmits"));
    found_.discards_here = !here.empty();
    if (!here.empty()) {
      found_.loss = fmt::format("this port drops {} of its {} packets", here, worst->what);
    } else if (!gaps.empty()) {
      found_.loss = gaps + " of the packets arrive out of sequence";
    } else if (!resent.empty()) {
      found_.loss = resent + " of the packets sent need a retransmission";
    }
  }

  // The worst priority in one direction. Returns a clause if it is trouble.
  std::string pauses(std::string_view direction) {
    const RuleSettings settings = rule("RdmaPfcPauseGrowth");
    const std::string name = fmt::format("pauses {}", direction);
    std::optional<Measurement> worst;
    double worst_excess = -1;
    for (const PauseCounters& pause : pause_counters()) {
      if (pause.direction != direction) continue;
      for (const Observed& observed : observe_pauses(view_, pause, pause.time)) {
        const bool timed = observed.key.counter == pause.time;
        const Growth growth = view_.growth(observed.series, window_);
        if (!observed.usable || growth.span == Duration::zero()) continue;
        const auto words = [&](double per_second) {
          return timed ? format_percent(per_second) + " of the time"
                       : format_quantity(per_second) + " frames a second";
        };
        const double value = timed ? paused_share(growth.count, growth.span) : growth.per_second();
        const double threshold =
            timed ? trouble_threshold(settings) : settings.warning_frame_rate.value_or(HUGE_VAL);
        if (value / threshold <= worst_excess) continue;
        worst_excess = value / threshold;
        const auto usual = situation_.usual.of(view_.unit(), observed.key);
        const std::string where =
            value == 0 || observed.key.detail.empty() ? "" : " on priority " + observed.key.detail;
        worst = {name,
                 outcome_of(value > 0 && value >= threshold),
                 words(value) + where,
                 value,
                 words(threshold),
                 usual ? words(*usual / observed.key.counter->divisor) : ""};
      }
    }
    if (!worst) return add_unmeasured(name, {pfc_frames_received}), "";
    return add(*worst) ? worst->text : "";
  }

  void transmit_waiting() {
    const auto waited = share_of(view_, {transmit_wait}, transmit_packets, window_);
    if (!waited) return static_cast<void>(add_unmeasured("wait to send", {transmit_wait}));
    const RuleSettings settings = rule("RdmaCongestion");
    const auto ticks = waited->ratio(settings);
    const auto usual = usual_wait(situation_.usual, view_.unit());
    const std::string text = ticks ? fmt::format("{:.3g} ticks a packet", *ticks) : "too little traffic";
    if (!ticks || !usual)
      return static_cast<void>(add({"wait to send", ticks == 0.0 ? Outcome::Fine : Outcome::Unmeasured,
                                    text + (usual ? "" : "; what is usual takes a day to learn"), ticks}));
    const double multiple = settings.info.value_or(trouble_threshold(settings));
    if (add({"wait to send", outcome_of(*ticks >= multiple * *usual), text, ticks,
             fmt::format("{:g} times the usual", multiple), fmt::format("{:.3g} ticks a packet", *usual)})) {
      found_.waiting_to_send =
          fmt::format("packets wait {:.0f} times as long as usual to be sent", *ticks / *usual);
    }
  }

  void congestion() {
    if (!view_.is_ethernet()) return transmit_waiting();
    const auto marks = share_of(view_, {ecn_marked}, receive_packets, window_);
    if (const std::string marked =
            share("ECN marks", ecn_marked, receive_packets, marks, rule("RdmaEcnMarking"));
        !marked.empty()) {
      found_.marked = marked + " of the packets carry an ECN mark";
    }
    if (const std::string paused = pauses("received"); !paused.empty())
      found_.paused_by_network = "the network pauses this port " + paused;
    if (const std::string paused = pauses("sent"); !paused.empty())
      found_.slow_receiver.push_back("this host pauses the network " + paused);
    const auto handled = view_.growth({cnp_handled}, window_);
    const double heeded = static_cast<double>(handled.value_or(Growth{}).count);
    found_.ignored_notifications = count("congestion notifications ignored", {cnp_ignored},
                                         std::max(least_events, std::ceil(ignored_share * heeded)));
    found_.ecn_silent = marks && handled && marks->events.count == 0 && handled->count == 0;
  }

  void receiver() {
    // A few are normal at speed, and a few beside much loss do not explain it.
    const auto events = [&](const Counter* counter) {
      return static_cast<double>(view_.growth({counter}, window_).value_or(Growth{}).count);
    };
    const double buffer_events = std::ceil(
        std::max({least_events, unbuffered_share * events(receive_packets), events(out_of_sequence) / 2}));
    keep(found_.slow_receiver,
         count("packets without a receive buffer", {out_of_buffer, rnr_naks_sent}, buffer_events));
    found_.peer_without_buffers =
        count("refusals by peers without a buffer", {rnr_naks_received}, buffer_events);
    const auto stalls = view_.growth({pcie_read_stalls, pcie_write_stalls}, window_);
    const double threshold =
        std::ceil(std::max(1.0, stalled_share * to_seconds(stalls.value_or(Growth{}).span)));
    keep(found_.slow_receiver,
         count("seconds of PCIe stalls", {pcie_write_stalls, pcie_read_stalls}, stalls, threshold));
  }

  // The busier direction, in bytes a second.
  std::optional<double> throughput(const Counter* in, const Counter* out, Duration window,
                                   Duration leave_out = {}) const {
    std::optional<double> most;
    for (const Counter* counter : {in, out}) {
      auto growth = view_.growth({counter}, window);
      if (!growth) continue;
      if (leave_out > Duration::zero()) {
        const Growth latest = *view_.growth({counter}, leave_out);
        *growth = {growth->count - latest.count, growth->span - latest.span};
      }
      if (growth->span > Duration::zero()) most = std::max(most.value_or(0), growth->per_second());
    }
    return most;
  }

  void carried() {
    const bool by_rdma = throughput(receive_bytes, transmit_bytes, window_).has_value();
    const Counter* in = by_rdma ? receive_bytes : phy_receive_bytes;
    const Counter* out = by_rdma ? transmit_bytes : phy_transmit_bytes;
    const auto packets = view_.growth({receive_packets, transmit_packets}, window_);
    const auto bytes = throughput(in, out, window_);
    found_.blind = !bytes && (!packets || packets->span == Duration::zero());
    constexpr double idle_bytes_per_second = 1e6;
    found_.idle = !found_.blind && (packets ? packets->per_second() < rule("RdmaPacketLoss").min_packet_rate
                                            : *bytes < idle_bytes_per_second);
    if (!bytes) return static_cast<void>(add_unmeasured("throughput", {receive_bytes, transmit_bytes}));

    const auto words = [](double per_second) {
      return format_bit_rate(BitRate::from_bytes_per_second(per_second));
    };
    const auto usual =
        std::max(situation_.usual.of(view_.unit(), {in}), situation_.usual.of(view_.unit(), {out}));
    // The best stretch, since an average would include the trouble's beginning.
    std::optional<double> earlier;
    for (Duration newer = window_; newer < std::min(window_ + 1h, longest_window); newer += earlier_stretch) {
      earlier =
          std::max(earlier, throughput(in, out, std::min(newer + earlier_stretch, longest_window), newer));
    }
    const auto before = std::max(usual, earlier);
    const auto rate = view_.status != nullptr ? view_.status->rate() : std::nullopt;
    found_.full = rate && *bytes >= full_share * rate->bytes_per_second();
    found_.throughput_fell = before && *bytes < fallen_share * *before;
    found_.throughput = words(*bytes) + (rate ? " on a " + format_bit_rate(*rate) + " link" : "") +
                        (found_.throughput_fell ? ", down from " + words(*before) : "");
    add({"throughput", outcome_of(found_.full), words(*bytes), *bytes * 8,
         rate ? format_percent(full_share) + " of " + format_bit_rate(*rate) : "",
         !before ? "" : words(*before) + (before == usual ? "" : " at best in the hour before")});
  }

  void bond_balance() {
    if (view_.status == nullptr || std::ranges::count(view_.status->members, true, &BondMember::up) < 2)
      return;
    double sum = 0;
    double most = 0;
    std::string busiest;
    for (const std::string& member : view_.port.info.members) {
      const double bytes = view_.growth({phy_receive_bytes, phy_transmit_bytes}, window_, member)
                               .value_or(Growth{})
                               .per_second();
      sum += bytes;
      if (bytes > most) busiest = member;
      most = std::max(most, bytes);
    }
    if (sum == 0)
      return static_cast<void>(
          add({"bond balance", Outcome::Unmeasured, "no traffic was counted on the members"}));
    // An active-backup bond is uneven by design, and has the rate of one member.
    const auto rate = view_.status->rate();
    const bool shares_load = !rate || !view_.port.member_speed || *rate > *view_.port.member_speed;
    const std::string text =
        fmt::format("{} carries {} of the bond's traffic", busiest, format_percent(most / sum));
    if (add({"bond balance", outcome_of(shares_load && !found_.idle && most / sum >= uneven_share), text,
             most / sum, format_percent(uneven_share)}))
      found_.uneven_bond = text;
  }

  void bandwidth() {
    carried();
    const auto rate = view_.status != nullptr ? view_.status->rate() : std::nullopt;
    const AcceptedPort* accepted = find_accepted(situation_.accepted, view_.unit());
    found_.link_shortfall = link_shortfall(situation_, view_);
    add({"link rate",
         found_.link_shortfall || rate ? outcome_of(found_.link_shortfall.has_value()) : Outcome::Unmeasured,
         rate ? format_bit_rate(*rate) : "unknown",
         rate ? std::optional(rate->bits_per_second) : std::nullopt, "",
         accepted != nullptr && accepted->rate ? format_bit_rate(*accepted->rate) : ""});

    const auto* pcie = view_.device.latest<PcieReading>(Source::Pcie, view_.now);
    if (pcie != nullptr && pcie->links.current) {
      const PcieLink link = *pcie->links.current;
      found_.pcie_shortfall = pcie_shortfall(situation_, view_.device);
      if (!found_.pcie_shortfall && link.capacity() < rate) {
        const auto attainable = pcie->links.attainable();
        found_.pcie_shortfall = fmt::format(
            "The PCIe link ({}) carries at most {}, less than the port's {}{}.", to_string(link),
            format_bit_rate(link.capacity()), format_bit_rate(*rate),
            attainable && attainable != link ? "; card and slot can do " + to_string(*attainable) : "");
      }
      add({"PCIe link", outcome_of(found_.pcie_shortfall.has_value()),
           fmt::format("{}, at most {}", to_string(link), format_bit_rate(link.capacity())),
           link.capacity().bits_per_second, rate ? format_bit_rate(*rate) : ""});
    } else {
      add({"PCIe link", Outcome::Unmeasured, "sysfs shows no PCIe link"});
    }
    bond_balance();
  }

  const Situation& situation_;
  const PortView& view_;
  Duration window_;
  std::vector<Step> steps_;
  Symptoms found_;
};

}  // namespace

Examination examine(const Situation& situation, const PortView& view, Duration window) {
  return Examiner(situation, view, window).run();
}

}  // namespace rdmawatch
