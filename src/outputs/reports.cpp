#include "rdmawatch/outputs/reports.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

Json series_json(const SeriesKey& key) {
  Json json{{"counter", key.counter->name}};
  if (!key.detail.empty()) json[std::string(key.counter->detail_label)] = key.detail;
  if (!key.member.empty()) json["netdev"] = key.member;
  return json;
}

Json step_json(const Step& step) {
  Json measurements = Json::array();
  for (const Measurement& measurement : step.measurements) {
    measurements.push_back({{"name", measurement.name},
                            {"outcome", to_string(measurement.outcome)},
                            {"text", measurement.text},
                            {"value", or_null(measurement.value)},
                            {"threshold", or_null(measurement.threshold)},
                            {"baseline", or_null(measurement.baseline)}});
  }
  return {{"step", step.name}, {"outcome", to_string(step.outcome())}, {"measurements", measurements}};
}

}  // namespace

Json alerts_json(const std::vector<Alert>& alerts) {
  Json list = Json::array();
  for (const Alert& alert : alerts) {
    list.push_back({{"rule", alert.key.rule},
                    {"severity", to_string(alert.severity)},
                    {"device", or_null(alert.device)},
                    {"port", or_null(alert.key.unit.port)},
                    {"netdev", or_null(alert.netdev)},
                    {"priority", or_null(alert.key.part.priority)},
                    {"direction", or_null(alert.key.part.direction)},
                    {"peer", or_null(alert.key.part.peer)},
                    {"subject", describe_subject(alert)},
                    {"since", format_time(alert.since)},
                    {"message", alert.message},
                    {"next_step", or_null(alert.next_step)}});
  }
  return list;
}

Json acknowledgement_json(const Monitor::Acknowledgement& done, const Status& saved) {
  Json json{{"accepted", done.accepted}, {"cleared", alerts_json(done.cleared)}};
  if (!saved)
    json["advice"] = {"this lasts only until the daemon restarts, since it could not be stored: " +
                      saved.error().message};
  return json;
}

Json check_json(const Verdict& verdict) {
  return {{"status", to_string(verdict.health)},
          {"summary", verdict.summary},
          {"alerts", alerts_json(verdict.alerts)},
          {"ports", verdict.ports},
          {"ports_up", verdict.ports_up}};
}

Json diagnoses_json(const std::vector<Diagnosis>& diagnoses, const Monitor& monitor) {
  Json ports = Json::array();
  const auto& devices = monitor.node().devices();
  for (const Diagnosis& diagnosis : diagnoses) {
    Json steps = Json::array();
    for (const Step& step : diagnosis.steps) steps.push_back(step_json(step));
    const auto device = std::ranges::find_if(
        devices, [&](const Device* candidate) { return candidate->entry.name == diagnosis.device; });
    const Conclusion& conclusion = diagnosis.conclusion;
    ports.push_back({{"device", diagnosis.device},
                     {"port", or_null(diagnosis.port)},
                     {"node_guid", device != devices.end() && (*device)->entry.guid
                                       ? Json(to_string(*(*device)->entry.guid))
                                       : Json()},
                     {"window_seconds", to_seconds(diagnosis.window)},
                     {"class", conclusion.trouble_class},
                     {"cause", conclusion.cause},
                     {"physical", conclusion.physical},
                     {"summary", conclusion.summary},
                     {"next_step", conclusion.next_step},
                     {"steps", steps},
                     {"alerts", alerts_json(diagnosis.alerts)},
                     {"warnings", Json::array()}});
  }
  return {{"ports", ports}};
}

Json events_json(const std::vector<Event>& events) {
  Json list = Json::array();
  for (const Event& event : events) {
    list.push_back({{"time", format_time(event.at)},
                    {"kind", to_string(event.kind)},
                    {"device", or_null(event.device)},
                    {"port", or_null(event.unit.port)},
                    {"message", event.message},
                    {"worrying", event.worrying}});
  }
  return {{"events", list}};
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
    const auto about_unit = [&](const Json& fields) {
      Json entry{{"device", difference.device}, {"port", or_null(difference.unit.port)}};
      entry.update(fields);
      return entry;
    };
    for (const FactChange& change : difference.changes) {
      changes.push_back(about_unit(
          {{"fact", change.fact}, {"before", or_null(change.before)}, {"after", or_null(change.after)}}));
    }
    for (const auto& [key, count] : difference.growth) {
      if (!key.counter->is_cumulative()) continue;
      growth.push_back(about_unit(series_json(key)));
      growth.back()["growth"] = exact_json(*key.counter, count);
    }
  }
  const auto side = [](const Baseline& baseline) {
    return Json{{"name", baseline.name}, {"taken", format_time(baseline.taken)}};
  };
  return {{"from", side(from)}, {"to", side(to)}, {"changes", changes}, {"growth", growth}};
}

Json trend_json(const std::string& device, std::optional<PortNumber> port, const SeriesKey& key,
                const Trend& trend) {
  Json points = Json::array();
  for (const auto& [start, point] : trend) {
    const Movement& movement = point.movement;
    points.push_back({{"start", static_cast<std::int64_t>(to_unix_seconds(start))},
                      {"seconds", to_seconds(movement.watched)},
                      {"growth", exact_json(*key.counter, movement.growth)},
                      {"peak_per_second", movement.peak_per_second / key.counter->divisor},
                      {"alerting", point.alerting}});
  }
  Json json{{"device", device}, {"port", or_null(port)}};
  json.update(series_json(key));
  json["points"] = std::move(points);
  return json;
}

}  // namespace rdmawatch
