#include "rdmawatch/outputs/reports.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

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

Json alerts_json(const std::vector<Alert>& alerts) {
  Json list = Json::array();
  for (const Alert& alert : alerts) {
    list.push_back({{"rule", alert.key.rule},
                    {"severity", to_string(alert.severity)},
                    {"device", or_null(alert.device)},
                    {"port", or_null(alert.key.unit.port)},
                    {"netdev", or_null(alert.netdev)},
                    {"priority", priority_json(alert.key.part.priority)},
                    {"direction", or_null(alert.key.part.direction)},
                    {"peer", or_null(alert.key.part.peer)},
                    {"subject", describe_subject(alert)},
                    {"since", format_time(alert.since)},
                    {"message", alert.message},
                    {"next_step", or_null(alert.next_step)}});
  }
  return list;
}

}  // namespace

Json acknowledgement_json(const Acknowledgement& done, const Status& saved) {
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

Json diagnoses_json(const std::vector<Diagnosis>& diagnoses, const NodeHealth& health) {
  Json ports = Json::array();
  const auto& devices = health.node().devices();
  for (const Diagnosis& diagnosis : diagnoses) {
    Json steps = Json::array();
    for (const Step& step : diagnosis.steps) steps.push_back(step_json(step));
    const auto device = std::ranges::find_if(
        devices, [&](const Device* candidate) { return candidate->entry.name == diagnosis.device; });
    const Conclusion& conclusion = diagnosis.conclusion;
    ports.push_back({{"device", diagnosis.device},
                     {"port", or_null(diagnosis.port)},
                     {"node_guid", device != devices.end() ? name_or_null((*device)->entry.guid) : Json()},
                     {"window_seconds", to_seconds(diagnosis.window)},
                     {"seen_seconds", to_seconds(diagnosis.seen)},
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

}  // namespace rdmawatch
