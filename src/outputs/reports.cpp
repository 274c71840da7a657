#include "rdmawatch/outputs/reports.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

Json workloads_json(const std::vector<Workload>& workloads) {
  Json list = Json::array();
  for (const Workload& workload : workloads) list.push_back(to_string(workload));
  return list;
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
    const auto number = number_behind(alert);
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
                    {"message", describe(alert)},
                    {"next_step", or_null(alert.next_step)},
                    {"value", number ? Json(number->value) : Json()},
                    {"limit", number ? or_null(number->limit) : Json()},
                    {"far_end", or_null(alert.cable.far_end)},
                    {"serial", or_null(alert.cable.serial)},
                    {"workloads", workloads_json(alert.workloads)},
                    {"own_fault", is_own_fault(alert)},
                    {"clears_at", alert.clearing ? Json(format_time(alert.clearing->until)) : Json()}});
  }
  return list;
}

Json readiness_json(const Readiness& readiness) {
  constexpr std::array statuses{"ok", "critical", "unknown"};
  return {{"status", statuses.at(static_cast<std::size_t>(readiness.answer))},
          {"summary", readiness.summary},
          {"ready", readiness.answer == Readiness::Answer::Ready}};
}

Json acknowledgement_json(const Acknowledgement& done) {
  Json losses = Json::array();
  for (const auto& [subject, text] : done.losses) losses.push_back({{"subject", subject}, {"text", text}});
  return {{"accepted", done.accepted}, {"losses", losses}, {"cleared", alerts_json(done.cleared)}};
}

Json maintenance_json(const std::vector<Work>& works) {
  Json list = Json::array();
  for (const Work& work : works) {
    list.push_back({{"subject", work.subject()},
                    {"device", or_null(work.on.device)},
                    {"port", or_null(work.on.unit.port)},
                    {"reason", work.reason},
                    {"by", work.by},
                    {"start", format_time(work.start)},
                    {"end", format_time(work.end)}});
  }
  return list;
}

Json link_reports_json(const std::vector<LinkEndReport>& ends, MonoTime now) {
  const auto seconds = [](MonoTime time) { return to_seconds(time.time_since_epoch()); };
  Json list = Json::array();
  for (const LinkEndReport& end : ends) {
    list.push_back({{"name", end.name},
                    {"unreadable", or_null(end.unreadable)},
                    {"faults", end.faults},
                    {"mode", or_null(end.mode)},
                    {"pcie", or_null(end.pcie)},
                    {"bits_per_second", end.rate ? Json(end.rate->bits_per_second) : Json()},
                    {"read_at_seconds", end.read_at ? Json(seconds(*end.read_at)) : Json()},
                    {"settled", end.settled},
                    {"checks_every_bit", end.checks_every_bit},
                    {"drops", end.drops},
                    {"errors", end.errors},
                    {"serial", or_null(end.serial)},
                    {"earlier_serial", or_null(end.earlier_serial)},
                    {"address", or_null(end.address)}});
  }
  return {{"now_seconds", seconds(now)}, {"ends", list}};
}

Json check_json(const Verdict& verdict) {
  return {{"status", to_string(verdict.health)},
          {"summary", verdict.headline()},
          {"alerts", alerts_json(verdict.alerts)},
          {"ports", verdict.ports},
          {"ports_up", verdict.ports_up},
          {"unread", verdict.unread},
          {"pending", alerts_json(verdict.pending)},
          {"maintenance", maintenance_json(verdict.maintenance)}};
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
                     {"title", conclusion.title()},
                     {"physical", conclusion.physical},
                     {"summary", conclusion.summary},
                     {"next_step", conclusion.next_step},
                     {"steps", steps},
                     {"alerts", alerts_json(diagnosis.alerts)},
                     {"warnings", Json::array()},
                     {"until", format_time(diagnosis.until)},
                     {"workloads", workloads_json(diagnosis.workloads)}});
  }
  return {{"ports", ports}};
}

}  // namespace rdmawatch
