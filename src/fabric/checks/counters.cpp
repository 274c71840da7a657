// What the counters of each cable's two ends say.
#include <algorithm>
#include <set>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

struct Side {
  End end;
  const PortTrend* trend;
};

class CableJudge {
 public:
  CableJudge(FindingCollector& found, std::vector<Side> sides)
      : found_(found), sides_(std::move(sides)), end_(sides_[0].end) {}

  void judge() {
    const bool moved =
        std::ranges::any_of(sides_, [](const Side& side) { return !side.trend->windows.empty(); });
    // One cause gives one finding.
    const bool faulty = moved && (flapping() || symbol_errors() || link_errors() || link_downed());
    for (const Side& side : sides_) {
      if (moved) discards(side);
      if (side.trend->waited > 0) congestion(side);
      saturation(side);
      if (found_.context.brief && !faulty) past_errors(side);
    }
  }

 private:
  std::uint64_t growth(const Side& side, std::initializer_list<Pma> counters, Duration window) const {
    std::uint64_t sum = 0;
    for (const Pma counter : counters)
      sum += side.trend->growth(counter, found_.context.now, found_.context.brief ? longest_window : window);
    return sum;
  }

  // The end at which they grew most, and by how much.
  std::pair<const Side*, std::uint64_t> worse_side(std::initializer_list<Pma> counters,
                                                   Duration window) const {
    const Side& side =
        *std::ranges::max_element(sides_, {}, [&](const Side& one) { return growth(one, counters, window); });
    return {&side, growth(side, counters, window)};
  }

  std::string during(Duration window) const {
    return "in " + (found_.context.brief ? format_latency(sides_[0].trend->span) : format_duration(window));
  }
  std::string name_of(const Side& side) const { return found_.subnet.name_of(side.end); }
  bool is_switch(End end) const { return found_.subnet[end.node].is_switch(); }
  bool between_switches() const {
    return found_.subnet[end_].peer && is_switch(end_) && is_switch(*found_.subnet[end_].peer);
  }

  std::optional<Severity> at_least_a_fault(std::optional<Severity> severity, std::uint64_t count,
                                           const RuleSettings& settings) const {
    return found_.context.brief && count > 0 ? std::max(severity, settings.mildest_fault()) : severity;
  }

  bool raise(CheckName check, const RuleSettings& settings, std::optional<Severity> severity,
             std::string message) {
    if (severity) found_.on_cable(check, end_, std::move(message), severity);
    return severity && settings.enabled;
  }

  bool flapping() {
    const RuleSettings settings = found_.settings("link_flapping", end_);
    std::uint64_t count = 0;
    // A host that boots drops its link more than once. It then starts its own count anew, and the switch's is
    // discounted.
    constexpr std::uint64_t drops_in_a_boot = 4;
    const bool may_have_booted =
        !between_switches() &&
        (sides_.size() == 1 || sides_[1].trend->restarted > found_.context.now - settings.window);
    for (const Side& side : sides_) {
      const std::uint64_t counted = growth(side, {Pma::LinkDowned, Pma::Retrainings}, settings.window);
      const bool excused = may_have_booted && is_switch(side.end) &&
                           !settings.grade(static_cast<double>(counted) / drops_in_a_boot);
      if (!excused) count = std::max(count, counted);
    }
    return raise("link_flapping", settings, settings.grade(static_cast<double>(count)),
                 fmt::format("{} drops or retrainings {}.", count, during(settings.window)));
  }

  bool link_downed() {
    const RuleSettings settings = found_.settings("link_downed", end_);
    const auto count = worse_side({Pma::LinkDowned, Pma::Retrainings}, settings.window).second;
    return between_switches() &&
           raise("link_downed", settings, settings.grade(static_cast<double>(count)),
                 fmt::format("drops or retrainings {}: {}.", during(settings.window), count));
  }

  bool symbol_errors() {
    const RuleSettings settings = found_.settings("symbol_errors", end_);
    const LinkMode mode = found_.subnet[end_].mode;
    // At an unknown rate, the lowest ratio that the errors can mean.
    const BitRate rate = (mode.known() ? mode : LinkMode{Lanes{4}, Speed::Xdr}).rate();
    const auto ratio = [&](std::uint64_t count, Duration window) {
      return static_cast<double>(count) < settings.min_count
                 ? 0
                 : static_cast<double>(count) / (rate.bits_per_second * to_seconds(window));
    };
    Duration window = settings.window;
    auto worst = worse_side({Pma::SymbolErrors}, window);
    auto severity = at_least_a_fault(settings.grade(ratio(worst.second, window)), worst.second, settings);
    const std::uint64_t damaged = severity ? growth(*worst.first, {Pma::ReceiveErrors}, window) : 0;
    if (damaged > 0 && settings.critical) severity = Severity::Critical;
    if (!severity && settings.long_window > Duration::zero() && settings.long_warning) {
      window = settings.long_window;
      worst = worse_side({Pma::SymbolErrors}, window);
      if (ratio(worst.second, window) > *settings.long_warning) severity = Severity::Warning;
    }
    const Duration watched = found_.context.brief ? worst.first->trend->span : window;
    return raise("symbol_errors", settings, severity,
                 fmt::format("{} symbol error{} at {} {}, a bit error ratio of {:.1e}{}.", worst.second,
                             worst.second == 1 ? "" : "s", name_of(*worst.first), during(window),
                             static_cast<double>(worst.second) / (rate.bits_per_second * to_seconds(watched)),
                             damaged > 0 ? fmt::format("; {} packets arrived damaged", damaged) : ""));
  }

  bool link_errors() {
    const RuleSettings settings = found_.settings("link_errors", end_);
    const Side& side =
        *worse_side({Pma::ReceiveErrors, Pma::IntegrityErrors, Pma::OverrunErrors}, settings.window).first;
    std::uint64_t damaged = growth(side, {Pma::ReceiveErrors}, settings.window);
    // A scan gets no later reading, so a drop excuses only a few.
    for (const Side& either : sides_) {
      if (found_.context.brief && settings.grade(static_cast<double>(either.trend->damaged_in_training)))
        damaged += either.trend->damaged_in_training;
    }
    const std::uint64_t grave =
        worse_side({Pma::IntegrityErrors, Pma::OverrunErrors}, settings.window).second;
    const auto severity = std::max(settings.grade(static_cast<double>(damaged)),
                                   grave > 0 ? settings.mildest_fault() : std::nullopt);
    return raise("link_errors", settings, at_least_a_fault(severity, damaged, settings),
                 fmt::format("{} damaged packets at {} and {} link integrity or buffer overrun errors {}.",
                             damaged, name_of(side), grave, during(settings.window)));
  }

  void discards(const Side& side) {
    const RuleSettings settings = found_.settings("discards", end_);
    const std::uint64_t count = growth(side, {Pma::TransmitDiscards}, settings.window);
    if (count == 0) return;
    const double share = static_cast<double>(count) /
                         static_cast<double>(count + growth(side, {Pma::TransmitPackets}, settings.window));
    const auto severity =
        static_cast<double>(count) >= settings.min_count ? settings.grade(share) : std::nullopt;
    raise("discards", settings, at_least_a_fault(severity, count, settings),
          fmt::format("{} dropped {} outbound packets ({}) {}.", name_of(side), count, format_percent(share),
                      during(settings.window)));
  }

  void congestion(const Side& side) {
    RuleSettings settings = found_.settings("congestion", end_);
    const PortTrend& trend = *side.trend;
    // The floor keeps an idle port out, and lets in one that is so stalled that it sends nothing.
    const double ticks = static_cast<double>(trend.waited) /
                         std::max({static_cast<double>(trend.packets),
                                   settings.min_packet_rate * to_seconds(trend.span), 1.0});
    if (growth(side, {Pma::TransmitDiscards}, settings.window) == 0)
      settings.warning = settings.critical = std::nullopt;
    if (const auto severity = settings.grade(ticks))
      raise("congestion", settings, severity,
            fmt::format("{} waits {} ticks for each packet that it sends.", name_of(side),
                        format_quantity(ticks)));
  }

  template <typename Wanted>
  std::string list_counters(const Side& side, Wanted wanted) const {
    std::vector<std::string> parts;
    for (const Pma counter : all_pma) {
      if (wanted(counter))
        parts.push_back(
            fmt::format("{} {}", catalog_row(counter).counter->name, *side.trend->last.raw(counter)));
    }
    return join(parts, ", ");
  }

  void saturation(const Side& side) {
    const auto is_stuck = [&](Pma counter) { return side.trend->last.saturated(counter); };
    if (std::ranges::any_of(all_pma, is_stuck))
      found_.on_cable(
          "saturated_counter", end_,
          fmt::format("stuck at the maximum at {}: {}.", name_of(side), list_counters(side, is_stuck)));
  }

  void past_errors(const Side& side) {
    const auto has_counted = [&](Pma counter) {
      return counter != Pma::TransmitDiscards && catalog_row(counter).counter->moved_by_link_drop &&
             side.trend->last.raw(counter) > 0U && !side.trend->last.saturated(counter);
    };
    if (std::ranges::any_of(all_pma, has_counted))
      found_.on_cable("past_errors", end_,
                      fmt::format("{} has counted {}.", name_of(side), list_counters(side, has_counted)));
  }

  FindingCollector& found_;
  std::vector<Side> sides_;
  End end_;
};

void check_mute_agents(FindingCollector& found) {
  const SubnetSnapshot& snapshot = found.context.snapshot;
  // A broken route or an unknown LID explains silence; a broken route back to this port explains anyone's.
  std::set<End> told(snapshot.unknown_to_administrator.begin(), snapshot.unknown_to_administrator.end());
  for (const RoutingFault& fault : snapshot.routing.faults) {
    for (const auto& [lid, end] : fault.destinations) told.insert(end);
  }
  if (told.contains(found.subnet.local) || !snapshot.has_master()) return;
  for (std::size_t place = 0; place < found.context.counters.size(); ++place) {
    const End agent = found.subnet.addressed_as(found.subnet.linked_ends[place]);
    const PortCounters& counters = found.context.counters[place];
    if (counters.asked && !counters.read() && !found.subnet[agent.node].fell_silent &&
        told.insert(agent).second) {
      found.on_port("silent_node", agent,
                    fmt::format("{} (LID {}) gives no counters.",
                                agent.port == PortNumber{} ? found.subnet.name_of(agent)
                                                           : found.subnet.describe_cable(agent),
                                to_string(found.subnet.address_of(agent).lid)));
    }
  }
}

}  // namespace

std::vector<Fault> check_counters(const CheckContext& context) {
  FindingCollector found(context);
  const Subnet& subnet = found.subnet;
  for (const End end : subnet.linked_ends) {
    if (subnet.first_end(end) != end) continue;
    std::vector<Side> sides;
    for (const auto side : {std::optional(end), subnet[end].peer}) {
      if (const PortTrend* trend = side ? context.trends.find(id_of(subnet, *side)) : nullptr)
        sides.push_back({*side, trend});
    }
    if (!sides.empty()) CableJudge(found, std::move(sides)).judge();
  }
  check_mute_agents(found);
  if (context.failover)
    found.on_subnet("sm_failover", fmt::format("The master subnet manager moved from {} to {}.",
                                               context.failover->from, context.failover->to));
  return found.take();
}

}  // namespace rdmawatch::fabric
