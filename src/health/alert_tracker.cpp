#include "rdmawatch/health/alert_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/next_step.hpp"
#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch {
namespace {

// A count stays in its window long after it last grew.
bool is_news(const Evidence& evidence, const std::optional<Evidence>& before) {
  const bool counts = evidence.measure == Measure::Growth || evidence.measure == Measure::BitErrorRatio;
  return !counts || !before || evidence.value > before->value;
}

std::string next_step_of(const Finding& finding) {
  const Subject& subject = finding.subject;
  if (!subject.is_cable)
    return with_port_named(finding.next_step, unit_name(subject.device, subject.unit.port));
  // By its GUID, since a description in the subnet may be that of many.
  const std::string& id = subject.unit.device.text;
  return with_port_named(finding.next_step, unit_name(id.substr(id.find(':') + 1), subject.unit.port),
                         " --socket /run/rdmawatch-fabric/rdmawatch.sock");
}

}  // namespace

std::optional<Severity> AlertTracker::Track::severity() const {
  std::optional<Severity> worst;
  for (const Severity severity : all_severities) {
    if (levels.at(static_cast<std::size_t>(severity)).firing) worst = severity;
  }
  return worst;
}

bool AlertTracker::Track::idle() const {
  return std::ranges::none_of(levels, [](const Level& level) { return level.firing || level.held_since; });
}

void AlertTracker::restore(const std::vector<Alert>& firing_before, Instant now) {
  for (Alert alert : firing_before) {
    if (const auto known = tracks_.find(alert.key); known != tracks_.end() && known->second.severity()) {
      known->second.alert.since = std::min(known->second.alert.since, alert.since);
      continue;
    }
    if (has_judged_) {
      if (!alert.expiry || alert.expiry->until <= now.wall) {
        end(alert, now, ": it has not fired since the restart");
        continue;
      }
      alert.severity = std::min(alert.severity, alert.expiry->severity);
    }
    Track& track = tracks_[alert.key] = {.alert = alert, .restored = alert.expiry};
    for (std::size_t level = 0; level <= static_cast<std::size_t>(alert.severity); ++level)
      track.levels.at(level).firing = true;
  }
}

void AlertTracker::update(const std::string& rule, const Judgements& judgements,
                          const std::function<bool(const UnitId&)>& awaited, Instant now) {
  has_judged_ = true;
  for (const auto& [unit, judgement] : judgements) {
    for (const Finding& finding : judgement.findings) {
      const AlertKey key{rule, unit, finding.subject.part};
      if (!tracks_.contains(key)) tracks_[key].alert = {.key = key, .since = now.wall};
    }
  }
  for (auto track = tracks_.lower_bound({rule}); track != tracks_.end() && track->first.rule == rule;) {
    const auto judgement = judgements.find(track->first.unit);
    const bool judged = judgement != judgements.end();
    const bool withdrawn = judged ? judgement->second.superseded_by.has_value() : !awaited(track->first.unit);
    if (withdrawn && track->second.severity()) {
      end(track->second.alert, now,
          judged ? fmt::format(": {} takes its place", rule_of(*judgement->second.superseded_by).name)
                 : ": it no longer applies");
    }
    if (judged && !withdrawn) advance(track->second, judgement->second, now);
    track = withdrawn || track->second.idle() ? tracks_.erase(track) : std::next(track);
  }
}

void AlertTracker::end(const Alert& alert, Instant now, std::string_view how) {
  std::erase_if(ended_, [&](const auto& ended) { return now.mono - ended.second > longest_window; });
  ended_[{alert.key.rule, alert.key.unit}] = now.mono;
  announce(alert, now, fmt::format("cleared: {}{}{}", alert.key.rule, describe(alert.key.part), how), false);
}

void AlertTracker::advance(Track& track, const Judgement& judgement, Instant now) {
  Alert& alert = track.alert;
  alert.device = judgement.device;
  const auto found = std::ranges::find(judgement.findings, alert.key.part,
                                       [](const Finding& one) { return one.subject.part; });
  const Finding* finding = found == judgement.findings.end() ? nullptr : &*found;
  const std::optional<Severity> before = track.severity();
  const Duration elapsed = now.mono - std::exchange(track.judged, now.mono).value_or(now.mono);
  // More than the longest window is left only after the clock was set back.
  if (track.restored &&
      (track.restored->until <= now.wall || track.restored->until > now.wall + longest_window))
    track.restored.reset();
  const bool known = judgement.known || std::ranges::count(judgement.measured, alert.key.part) > 0;

  for (const Severity severity : all_severities) {
    Level& level = track.levels.at(static_cast<std::size_t>(severity));
    if (finding != nullptr && finding->severity >= severity) {
      level.gone_since.reset();
      level.held_since = level.held_since.value_or(now.mono);
      level.firing |= now.mono - *level.held_since >= judgement.hold;
    } else if (known && (!track.restored || severity > track.restored->severity)) {
      level.held_since.reset();
      level.gone_since = level.gone_since.value_or(now.mono);
      level.firing &= now.mono - *level.gone_since < judgement.clear_after;
    } else {
      // Time in the dark counts neither towards firing nor towards clearing.
      if (level.held_since) *level.held_since += elapsed;
      if (level.gone_since) *level.gone_since += elapsed;
    }
  }

  const std::optional<Severity> after = track.severity();
  if (finding != nullptr && is_news(finding->evidence, std::exchange(track.latest, finding->evidence)))
    alert.last_seen = now.wall;
  if (finding == nullptr && known) track.latest.reset();
  const auto gone = after ? track.levels.at(static_cast<std::size_t>(*after)).gone_since : std::nullopt;
  alert.clearing = finding == nullptr && gone && !track.restored
                       ? std::optional(Clearing{alert.clearing ? alert.clearing->since : now.wall,
                                                now.wall + (*gone + judgement.clear_after - now.mono)})
                       : std::nullopt;
  if (alert.clearing && alert.key.is_of(RuleId::PortDown) && alert.key.unit.port)
    alert.next_step =
        with_port_named("If it was repaired, confirm that with 'rdmawatch verify PORT --for 15m --clear'.",
                        unit_name(alert.device, alert.key.unit.port));
  // While a worse severity runs out its clear_after, the evidence for it stays.
  if (finding != nullptr && finding->severity >= after) {
    alert.message = describe(*finding);
    alert.evidence = finding->evidence;
    alert.counted_at = finding->counted_at;
    alert.next_step = next_step_of(*finding);
    alert.netdev = finding->subject.netdev;
    alert.workloads = finding->workloads;
    alert.may_drain = finding->may_drain;
    alert.severity = finding->severity;
  }
  if (finding != nullptr || known)
    alert.expiry = finding != nullptr && finding->expiry ? finding->expiry : track.restored;
  alert.severity = after.value_or(alert.severity);
  if (after == before) return;
  const std::string name = alert.key.rule + describe(alert.key.part);
  if (!after) {
    end(alert, now, " after " + format_age(std::max(now.wall - alert.since, Duration())));
  } else {
    announce(alert, now,
             fmt::format("{}: {} ({}): {} {}", before ? "changed" : "firing", name, to_string(*after),
                         alert.message, alert.next_step),
             after > Severity::Info);
  }
}

void AlertTracker::forget_evidence(const std::function<bool(const AlertKey&)>& which) {
  for (auto& [key, track] : tracks_) {
    if (which(key)) track.alert.expiry = track.restored = std::nullopt;
  }
}

std::vector<Alert> AlertTracker::withdraw(const std::function<bool(const AlertKey&)>& which,
                                          std::string_view reason, Instant now) {
  std::vector<Alert> ended;
  std::erase_if(tracks_, [&](const auto& entry) {
    const auto& [key, track] = entry;
    if (!which(key)) return false;
    if (track.severity()) {
      end(track.alert, now, fmt::format(": {}", reason));
      ended.push_back(track.alert);
    }
    return true;
  });
  return ended;
}

void AlertTracker::withdraw_others(std::span<const Rule> rules, Instant now) {
  withdraw([&](const AlertKey& key) { return std::ranges::count(rules, key.rule, &Rule::name) == 0; },
           "the rule was removed", now);
}

std::set<UnitId> AlertTracker::tracked_units() const {
  std::set<UnitId> units;
  for (const auto& [key, track] : tracks_) units.insert(key.unit);
  return units;
}

std::vector<Alert> AlertTracker::alerts_that(bool fire) const {
  std::vector<Alert> alerts;
  for (const auto& [key, track] : tracks_) {
    if (track.severity().has_value() == fire) alerts.push_back(track.alert);
  }
  std::ranges::stable_sort(alerts, [](const Alert& left, const Alert& right) {
    return left.severity != right.severity ? left.severity > right.severity
                                           : natural_less(left.device, right.device);
  });
  return alerts;
}

std::optional<Severity> AlertTracker::severity_of(RuleId rule, const UnitId& unit) const {
  std::optional<Severity> worst;
  for (auto track = tracks_.lower_bound({rule_of(rule).name, unit});
       track != tracks_.end() && track->first.is_of(rule) && track->first.unit == unit; ++track) {
    worst = std::max(worst, track->second.severity());
  }
  return worst;
}

bool AlertTracker::may_rest_on(RuleId rule, const UnitId& unit, const std::string& end) const {
  const auto track = tracks_.lower_bound({rule_of(rule).name, unit});
  if (track == tracks_.end() || !track->first.is_of(rule) || track->first.unit != unit) return false;
  return track->second.alert.counted_at.empty() || track->second.alert.counted_at == end;
}

std::optional<MonoTime> AlertTracker::last_firing(RuleId rule, const UnitId& unit) const {
  const auto found = ended_.find({rule_of(rule).name, unit});
  return found == ended_.end() ? std::nullopt : std::optional(found->second);
}

void AlertTracker::announce(const Alert& alert, Instant now, std::string message, bool worrying) {
  events_.push_back({now.wall, EventKind::Alert, alert.key.unit, alert.device, std::move(message), worrying});
}

}  // namespace rdmawatch
