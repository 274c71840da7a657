#include "rdmawatch/outputs/past_json.hpp"

namespace rdmawatch {

Json event_json(const Event& event) {
  return {{"time", format_time(event.at)},   {"kind", to_string(event.kind)},
          {"device", or_null(event.device)}, {"port", or_null(event.unit.port)},
          {"message", event.message},        {"worrying", event.worrying}};
}

Json baselines_json(const std::vector<BaselineSummary>& baselines, const std::string& active) {
  Json list = Json::array();
  for (const BaselineSummary& baseline : baselines) {
    list.push_back({{"name", baseline.name},
                    {"kind", to_string(baseline.kind)},
                    {"taken", format_time(baseline.taken)},
                    {"active", baseline.name == active}});
  }
  return {{"baselines", list}};
}

Json difference_json(const Baseline& from, const Baseline& to) {
  Json changes = Json::array();
  Json growth = Json::array();
  for (const UnitDifference& difference : compare(from, to)) {
    for (const FactChange& change : difference.changes) {
      changes.push_back({{"device", difference.device},
                         {"port", or_null(difference.unit.port)},
                         {"fact", change.fact},
                         {"before", or_null(change.before)},
                         {"after", or_null(change.after)}});
    }
    for (const auto& [key, count] : difference.growth) {
      if (!key.counter->is_cumulative()) continue;
      growth.push_back(series_json(difference.device, difference.unit.port, key, key.member));
      growth.back()["growth"] = exact_json(*key.counter, count);
    }
  }
  const auto side = [](const Baseline& baseline) {
    return Json{{"name", baseline.name}, {"taken", format_time(baseline.taken)}};
  };
  return {{"from", side(from)}, {"to", side(to)}, {"changes", changes}, {"growth", growth}};
}

Json point_json(const Counter& counter, WallTime start, const TrendPoint& point) {
  const Movement& movement = point.movement;
  return {{"start", format_time(start)},
          {"seconds", to_seconds(movement.watched)},
          {"growth", exact_json(counter, movement.growth)},
          {"peak_per_second", movement.peak_per_second / counter.divisor},
          {"alerting", point.alerting}};
}

}  // namespace rdmawatch
