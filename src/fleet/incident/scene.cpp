#include "scene.hpp"

#include <algorithm>

#include "rdmawatch/base/units.hpp"
#include "rdmawatch/health/link_report.hpp"
#include "rdmawatch/health/measures.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch::fleet {

bool Scene::concerns(const Place& place) const {
  if (place.node.empty()) return true;
  if (!nodes.contains(place.node) || unused_ports.contains(place.key())) return false;
  // Of a node without data, the fabric may know the cards by other names.
  if (place.device.empty() || job_ports.empty() || !scrapes.contains(place.node)) return true;
  const std::string key = place.port.empty() ? place.key() + "/" : place.key();
  const auto next = job_ports.lower_bound(key);
  return next != job_ports.end() && (place.port.empty() ? next->starts_with(key) : *next == key);
}

Observation& Scene::add(Cause cause, Weight weight, Place place, std::string what, WallTime after,
                        WallTime by) {
  const bool outside = !concerns(place);
  if (outside && nodes.contains(place.node)) what += "; the job did not use it";
  // The daemon may have read its counters an interval before it was scraped.
  return observations.emplace_back(Observation{cause, outside ? Weight::Note : weight, std::move(place),
                                               std::move(what), by, after - (by - after), by});
}

std::vector<Absence> absences_of(const Series& series, const Series& scrapes) {
  std::vector<Absence> absences;
  std::optional<WallTime> last_there;
  bool away = false;
  for (const Point& scrape : scrapes.points) {
    const auto sample = std::ranges::lower_bound(series.points, scrape.at, {}, &Point::at);
    const bool there = sample != series.points.end() && sample->at == scrape.at && sample->value != 0;
    if (there && away) absences.back().back = scrape.at;
    if (!there && !away) absences.push_back({last_there, scrape.at});
    if (there) last_there = scrape.at;
    away = !there;
  }
  return absences;
}

void note_drops(Scene& scene, const Series& counter, const Place& place, Weight weight) {
  const std::vector<Rise> rises = rises_of(counter);
  // Polling and other counters may have seen the same drops.
  if (rises.empty() || std::ranges::any_of(scene.observations, [&](const Observation& seen) {
        return seen.cause == Cause::LinkDown && seen.earliest <= rises.front().by &&
               seen.place.key() == place.key();
      }))
    return;
  const double drops = sum_of(rises);
  const std::string when = scene.clock(rises.front().by);
  scene.add(Cause::LinkDown, weight, place,
            drops == 1 ? "dropped its link for a moment, by " + when
                       : fmt::format("dropped its link {:g} times, first by {}", drops, when),
            rises.front().after, rises.front().by);
}

std::vector<std::string> error_counter_names() {
  std::vector<std::string> names;
  for (const Counter* counter : cable_error_counters()) names.emplace_back(counter->name);
  return names;
}

void note_errors(Scene& scene, const Series& counter, const Place& place, Weight weight,
                 const std::string& at_end) {
  // As the daemon's rules have it. One event can give 16 symbol errors.
  constexpr double one_event = 16;
  const std::vector<Rise> rises = rises_of(counter);
  if (rises.empty()) return;
  const std::string& name = counter["__name__"];
  const auto is_of = [&](const Counter* known) {
    return name.ends_with(std::string(known->name) + "_total");
  };
  const double count = sum_of(rises);
  const bool of_bits = is_of(counters::symbol_errors) || is_of(counters::phy_symbol_errors);
  const bool grave = is_of(counters::integrity_errors) || is_of(counters::overrun_errors);
  const RuleSettings& limits = rule_of(of_bits                        ? RuleId::SymbolErrors
                                       : is_of(counters::retrainings) ? RuleId::PortFlapping
                                                                      : RuleId::LinkErrors)
                                   .defaults;
  const bool too_many =
      of_bits ? count > one_event && limits.grade(bit_error_ratio(count, std::nullopt, scene.window.length()))
              : grave || limits.grade(count);
  const std::string_view words = of_bits                        ? "symbol errors"
                                 : grave                        ? "link integrity or overrun errors"
                                 : is_of(counters::retrainings) ? "retrainings"
                                                                : "damaged packets";
  scene.add(Cause::LinkErrors, too_many ? std::max(weight, Weight::Harms) : Weight::Note, place,
            fmt::format("had {:.0f} {}{} from {}", count, words, at_end.empty() ? "" : " at " + at_end,
                        scene.clock(rises.front().by)),
            rises.front().after, rises.front().by);
}

void note_slowing(Scene& scene, const Series& rate, const Place& place, Weight weight) {
  const auto fall = std::ranges::adjacent_find(rate.points, std::greater(), &Point::value);
  if (fall == rate.points.end()) return;
  const Point& after = *std::next(fall);
  scene.add(
      Cause::LinkDegraded, std::max(weight, Weight::Harms), place,
      fmt::format("fell from {} to {} by {}", format_bit_rate(BitRate::from_bytes_per_second(fall->value)),
                  format_bit_rate(BitRate::from_bytes_per_second(after.value)), scene.clock(after.at)),
      fall->at, after.at);
}

}  // namespace rdmawatch::fleet
