// What the nodes' own rules found, where counters alone cannot tell.
#include <algorithm>

#include "../alerts.hpp"
#include "rdmawatch/health/rules.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

// An alert outlasts its cause by minutes or a day, so an old one says little of the window.
Weight weight_of(const Scene& scene, const Series& alert, const Observation& seen, bool is_new) {
  const bool critical = seen.severity == Severity::Critical;
  switch (seen.cause) {
    case Cause::DeviceMissing:
      return critical ? Weight::Breaks : Weight::Note;
    case Cause::DriverFault:
    case Cause::DeviceReset:
      return is_new ? Weight::Breaks : Weight::Note;
    case Cause::PauseStorm:
      return !is_new ? Weight::Note : alert["direction"] == "received" ? Weight::Symptom : Weight::Breaks;
    case Cause::LinkDown:
    case Cause::NoSubnetManager: {
      const std::string port_up = scene.inquiry.metric(
          "port_up",
          fmt::format("{},{},{}", is(scene.inquiry.node_label(), alert[scene.inquiry.node_label()]),
                      is("device", alert["device"]), is("port", alert["port"])));
      const bool told = seen.cause == Cause::LinkDown &&
                        std::ranges::any_of(scene.observations, [&](const Observation& other) {
                          return other.cause == Cause::LinkDown && other.place.key() == seen.place.key();
                        });
      return !told && critical && !scene.inquiry.at(port_up + " == 0", alert.points.front().at + 1ms).empty()
                 ? Weight::Breaks
                 : Weight::Note;
    }
    case Cause::LinkErrors:
    case Cause::LinkDegraded:
    case Cause::CardFault:
      return is_new && (critical || seen.cause != Cause::LinkErrors) ? Weight::Harms : Weight::Possible;
    case Cause::PacketLoss:
      return !is_new ? Weight::Note : critical ? Weight::Harms : Weight::Possible;
    default:
      return Weight::Note;
  }
}

// Without a sender among the job's nodes, the storm comes from a switch or from another job's node.
void blame_network_for_storm(Scene& scene) {
  Observation* first = nullptr;
  for (Observation& seen : scene.observations) {
    if (seen.cause != Cause::PauseStorm) continue;
    if (seen.weight == Weight::Breaks) return;
    if (seen.weight == Weight::Symptom && (first == nullptr || seen.time < first->time)) first = &seen;
  }
  if (first == nullptr) return;
  first->weight = Weight::Harms;
  first->what += ", and none of these nodes sent the pauses";
}

}  // namespace

void look_at_alerts(Scene& scene) {
  Inquiry& inquiry = scene.inquiry;
  for (const Series& alert : inquiry.samples(
           inquiry.metric("alert", scene.own_nodes + R"(,check="",severity!="info")"), scene.window)) {
    const auto scrapes = scene.scrapes.find(inquiry.node_of(alert));
    // A fabric daemon may have the same instance.
    if (scrapes == scene.scrapes.end() || alert["job"] != scrapes->second["job"]) continue;
    const Observation seen = observe_alert(alert, scene.cabling);
    const WallTime first = alert.points.front().at;
    const bool is_new = first > scrapes->second.points.front().at;
    const std::string what = fmt::format("{} {}{} {} {}", is_new ? "raised" : "already had", alert["rule"],
                                         alert["direction"].empty() ? "" : " (" + alert["direction"] + ")",
                                         is_new ? "by" : "at", scene.clock(first));
    const Weight weight = weight_of(scene, alert, seen, is_new);
    Observation& added = scene.add(weight == Weight::Note ? Cause::Other : seen.cause, weight, seen.place,
                                   what, first - scene.interval, first);
    added.rule = seen.rule;
    if (const Rule* rule = find_builtin_rule(seen.rule)) added.earliest -= rule->defaults.hold;
  }
  blame_network_for_storm(scene);
  for (const Series& work :
       inquiry.samples(inquiry.metric("maintenance", scene.own_nodes + "," + is("guid", "")), scene.window))
    scene.add(Cause::Other, Weight::Note, scene.cabling.place_of(work),
              "was in maintenance at " + scene.clock(work.points.front().at), work.points.front().at,
              work.points.front().at);
}

}  // namespace rdmawatch::fleet
