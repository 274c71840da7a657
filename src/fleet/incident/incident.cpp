#include "rdmawatch/fleet/incident.hpp"

#include <algorithm>
#include <cmath>

#include "rdmawatch/base/statistics.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/link_report.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

std::vector<std::string> in_order(const Names& names) {
  std::vector<std::string> sorted(names.begin(), names.end());
  std::ranges::sort(sorted, natural_less);
  return sorted;
}

// Returns the nodes without a sample.
Names find_scrapes(Scene& scene, const Names& asked) {
  Inquiry& inquiry = scene.inquiry;
  Names missing = asked;
  Names values;
  std::vector<Duration> gaps;
  for (Series& series : inquiry.samples(inquiry.metric("devices", inquiry.named(asked)), scene.window)) {
    const std::string node = inquiry.node_of(series);
    values.insert(series[inquiry.node_label()]);
    for (const std::string& name : {node, series[inquiry.node_label()]}) missing.erase(name);
    for (auto dot = node.find('.'); dot != std::string::npos; dot = node.find('.', dot + 1))
      missing.erase(node.substr(0, dot));
    for (std::size_t index = 1; index < series.points.size(); ++index)
      gaps.push_back(series.points[index].at - series.points[index - 1].at);
    scene.nodes.insert(node);
    // A node may be scraped twice, or its labels may have changed.
    Series& known = scene.scrapes[node];
    if (known.points.empty()) known.labels = series.labels;
    std::ranges::copy(series.points, std::back_inserter(known.points));
    std::ranges::sort(known.points, {}, &Point::at);
  }
  scene.nodes.insert(missing.begin(), missing.end());
  scene.own_nodes = among(inquiry.node_label(), values);
  scene.interval = gaps.empty() ? 15s : std::max<Duration>(quantile(gaps, 0.5), 10ms);
  return missing;
}

Names unused_ports_in(const Scene& scene) {
  Names ports;
  const std::string roles = scene.inquiry.metric(
      "port_role_info", scene.own_nodes + R"(,role=~"no_rdma|representor|plane|nvswitch_bridge")");
  for (const Series& role : scene.inquiry.at(roles, std::min(scene.at, scene.window.until))) {
    if (const std::string key = Place{scene.inquiry.node_of(role), role["device"], role["port"]}.key();
        !scene.job_ports.contains(key))
      ports.insert(key);
  }
  return ports;
}

// What began after a job had ended did not end it.
void discount_what_came_after(Scene& scene) {
  for (Observation& seen : scene.observations) {
    if (seen.weight > Weight::Possible || seen.earliest <= scene.at + scene.interval) continue;
    seen.cause = Cause::Other;
    seen.weight = Weight::Note;
    seen.what += ", after the end";
  }
}

// A node and the fabric both tell of a host's cable.
std::string gist_of(const Observation& seen) {
  const bool is_of_cable =
      !seen.place.port.empty() && (seen.cause == Cause::LinkErrors || seen.cause == Cause::LinkDown);
  if (!is_of_cable && seen.rule.empty()) return describe(seen);
  return seen.place.key() + "\n" + (seen.rule.empty() ? std::string(to_string(seen.cause)) : seen.rule);
}

// Scrapes come at different moments, so a symptom may have been seen before its cause.
std::vector<Observation> as_timeline(const Scene& scene) {
  std::vector<Observation> causes;
  std::ranges::copy_if(scene.observations, std::back_inserter(causes),
                       [](const Observation& seen) { return seen.weight <= Weight::Harms; });
  std::vector<Observation> timeline;
  Names told;
  for (Observation seen : scene.observations) {
    // Other jobs' cables served only to tell a switch from a cable.
    if ((!seen.place.node.empty() && !scene.nodes.contains(seen.place.node) &&
         seen.cause != Cause::ProbesFailAtCard) ||
        !told.insert(gist_of(seen)).second)
      continue;
    for (const Observation& cause : causes) {
      if (seen.weight == Weight::Symptom && cause.earliest <= seen.latest)
        seen.time = std::max(seen.time, cause.time);
    }
    timeline.push_back(std::move(seen));
  }
  std::ranges::stable_sort(
      timeline, {}, [](const Observation& seen) { return std::tuple(seen.time, seen.weight, seen.cause); });
  return timeline;
}

unsigned drops_before(const Scene& scene, const Place& place) {
  constexpr Duration week = 7 * 24h;
  Inquiry& inquiry = scene.inquiry;
  std::vector<std::string> counters;
  for (const Counter* witness : place.node.empty() ? std::vector<const Counter*>() : link_drop_counters())
    counters.push_back(inquiry.metric(std::string(witness->name) + "_total",
                                      fmt::format("{},{},{}", inquiry.named({place.node}),
                                                  is("device", place.device), is("port", place.port))));
  // A switch would count a host's reboots too.
  for (const auto& [end, link] : scene.cabling.links()) {
    if (!place.far_switch.empty() && link.name == place.switch_name && end.second == place.switch_port)
      counters.push_back(inquiry.metric("fabric_port_link_downed_total",
                                        is("guid", end.first) + "," + is("port", end.second)));
  }
  double most = 0;
  for (const std::string& counter : counters) {
    for (const Series& series : inquiry.samples(counter, {scene.window.since - week, scene.window.since}))
      most = std::max(most, sum_of(rises_of(series)));
  }
  return static_cast<unsigned>(std::min(most, 1e6));
}

IncidentVerdict verdict_of(const Incident& incident, bool blind) {
  const Observation* first = incident.suspects.empty() ? nullptr : &incident.suspects.front().lead;
  if (first != nullptr && first->is_network_fault()) return IncidentVerdict::Network;
  return blind || !incident.nodes_without_data.empty() ||
                 (first != nullptr && first->weight != Weight::Possible)
             ? IncidentVerdict::Unknown
             : IncidentVerdict::NoFaultSeen;
}

}  // namespace

std::string_view to_string(IncidentVerdict verdict) {
  constexpr auto names = std::to_array<std::string_view>({"network", "no_fault_seen", "unknown"});
  return names.at(static_cast<std::size_t>(verdict));
}

std::string clock_near(WallTime time, WallTime at) {
  const std::string with_zone = format_clock(time, at, Precision::Second);
  return with_zone.substr(0, with_zone.rfind(' '));
}

Incident investigate(Prometheus& prometheus, const Settings& settings, const IncidentQuestion& question,
                     WallTime now) {
  Inquiry inquiry(prometheus, settings);
  const WorkloadRun run =
      question.workload ? find_run(inquiry, *question.workload, question.at, now)
                        : WorkloadRun{{question.nodes.begin(), question.nodes.end()}, {}, {}, now, true};
  Incident incident{.at = question.at.value_or(run.running ? now : run.end),
                    .at_is_end = !question.at && !run.running};
  incident.window = {incident.at - question.around, std::min(incident.at + question.around, now)};

  // A cable that died a while ago is in no later sample.
  Cabling cabling(inquiry, {incident.window.since - 30min, incident.window.until},
                  {incident.window.since, incident.at});
  Scene scene{.inquiry = inquiry,
              .cabling = cabling,
              .window = incident.window,
              .at = incident.at,
              .at_is_end = incident.at_is_end,
              .now = now,
              .job_ports = run.ports};
  Names missing = find_scrapes(scene, run.nodes);
  // What was over before a job began did not end it. It may have begun a scrape before it was seen, and one
  // more shows how things were.
  if (const WallTime began = std::min(run.start, incident.at) - 2 * scene.interval - 2s;
      question.workload && began > scene.window.since) {
    incident.window.since = scene.window.since = began;
    scene.scrapes.clear();
    missing = find_scrapes(scene, run.nodes);
  }
  if (scene.scrapes.empty()) require_data(inquiry, scene.window, now);
  scene.unused_ports = unused_ports_in(scene);
  cabling.learn_nodes(scene.nodes);
  for (const auto look : {look_at_silence, look_at_links, look_at_cards, look_at_traffic,
                          look_at_ethernet_switches, look_at_alerts})
    look(scene);
  look_at_fabric(scene, cabling);
  excuse_links_of_silent_nodes(scene);
  look_at_probes(scene, cabling);
  look_for_odd_one(scene);
  if (incident.at_is_end) discount_what_came_after(scene);

  incident.nodes = in_order(scene.nodes);
  incident.nodes_without_data = in_order(missing);
  incident.timeline = as_timeline(scene);
  incident.suspects = find_suspects(scene.observations, scene.at);
  constexpr std::size_t with_a_past = 3;
  for (std::size_t index = 0; index < std::min(with_a_past, incident.suspects.size()); ++index) {
    Suspect& suspect = incident.suspects[index];
    if (const Place& place = suspect.lead.place;
        (!place.node.empty() && !place.port.empty()) || !place.far_switch.empty())
      suspect.earlier_drops = drops_before(scene, place);
  }
  Names gave_up;
  for (const Observation& seen : incident.timeline) {
    if (seen.cause == Cause::ConnectionsGivenUp && seen.weight == Weight::Symptom)
      gave_up.insert(seen.place.node);
  }
  if (!incident.suspects.empty()) gave_up.erase(incident.suspects.front().lead.place.node);
  incident.nodes_that_gave_up = gave_up.size();
  scene.not_seen.insert(inquiry.gaps().begin(), inquiry.gaps().end());
  incident.not_seen.assign(scene.not_seen.begin(), scene.not_seen.end());
  incident.verdict = verdict_of(incident, scene.blind || !inquiry.gaps().empty());
  return incident;
}

}  // namespace rdmawatch::fleet
