#include "rdmawatch/fleet/status.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "alerts.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fleet {
namespace {

constexpr Duration remembered = 6h;

std::string identity_of(const Series& alert) {
  std::string identity;
  for (const char* label : {"job", "instance", "rule", "check", "guid", "device", "port", "netdev",
                            "priority", "direction", "peer"})
    identity += alert[label] + "\n";
  return identity;
}

// The alerts whose fault another daemon knows to be dealt with: by work, or by the return of a switch.
Names excused_alerts(Inquiry& inquiry, std::map<std::string, double>& last_evidence, WallTime now) {
  // An excuse outlasts its daemon, since a node is often switched off for the work.
  const std::string excuses = inquiry.metric("excused_until_timestamp_seconds") + range_of(remembered);
  std::map<std::pair<std::string, std::string>, double> until;
  for (const Series& excuse :
       inquiry.at(fmt::format("max by (cable, cause) (last_over_time({}))", excuses), now)) {
    // The drops at a switch that is still down are listed under it.
    if (excuse["cause"] == "work" || excuse.value() < to_unix_seconds(now))
      until[{excuse["cable"], excuse["cause"]}] = excuse.value();
  }
  Names excused;
  if (until.empty()) return excused;
  // Only a fabric daemon shows that a GUID is unique.
  const Names in_a_fabric =
      inquiry.values_of("cable",
                        fmt::format("{} and on (cable) {}", inquiry.metric("fabric_host_cable_info"),
                                    inquiry.metric("alert_cable_info")),
                        now);
  for (const Series& alert : inquiry.at(inquiry.metric("alert_cable_info"), now)) {
    const std::string& cable = alert["cable"];
    const auto covered_by = [&](const char* cause) {
      return until.contains({cable, cause}) && last_evidence[identity_of(alert)] <= until.at({cable, cause});
    };
    const bool is_drop = std::ranges::any_of(
        std::array{RuleId::PortDown, RuleId::PortFlapping, RuleId::LinkDowned, RuleId::NoSubnetManager},
        [&](RuleId id) { return alert["rule"] == rule_of(id).name; });
    if ((covered_by("work") || (is_drop && covered_by("switch"))) &&
        (in_a_fabric.contains(cable) || !alert["check"].empty()))
      excused.insert(identity_of(alert));
  }
  return excused;
}

// Old alerts need a time too, or all of them would seem to have begun together.
std::map<std::string, WallTime> starts_of(Inquiry& inquiry, const std::string& alerts, WallTime now) {
  std::map<std::string, WallTime> starts;
  for (const std::string& first :
       {fmt::format("min_over_time(timestamp({0})[{1}s:1m]) and {0}", alerts, remembered / 1s),
        fmt::format("min_over_time(timestamp({0})[7d:10m]) and {0} and {0} offset {1}s", alerts,
                    remembered / 1s)}) {
    for (const Series& start : inquiry.at(first, now))
      starts[identity_of(start)] = from_unix_seconds(std::clamp(start.value(), 0.0, to_unix_seconds(now)));
  }
  return starts;
}

// Puts one observation in the place of those that `is_part` accepts, if there are several.
void fold(std::vector<Suspect>& causes, const std::function<bool(const Observation&)>& is_part,
          const Place& place, std::string_view what) {
  const auto parts =
      std::ranges::stable_partition(causes, [&](const Suspect& cause) { return !is_part(cause.lead); });
  if (parts.size() < 2) return;
  Suspect whole{std::ranges::max(parts, {}, [](const Suspect& part) { return part.lead.severity; }).lead};
  for (const Suspect& part : parts) whole.also.push_back(part.lead);
  whole.lead.place = place;
  whole.lead.what = what;
  causes.erase(parts.begin(), parts.end());
  causes.push_back(std::move(whole));
}

void fold_shared_causes(Inquiry& inquiry, std::vector<Suspect>& causes, WallTime now) {
  const auto of_rule = [](RuleId id) {
    return [id](const Observation& seen) { return seen.rule == rule_of(id).name; };
  };
  if (std::ranges::any_of(causes, of_rule(RuleId::NoSubnetManager), &Suspect::lead))
    fold(
        causes,
        [&](const Observation& seen) {
          return of_rule(RuleId::NoSubnetManager)(seen) || of_rule(RuleId::FabricSubnetManager)(seen);
        },
        {}, "No subnet manager activates the ports");
  fold(causes, of_rule(RuleId::ProbeFailing), {}, "Peers do not answer probes");
  const std::string carrying =
      fmt::format("{} unless on ({}, device, port) {}", inquiry.metric("port_up"), inquiry.node_label(),
                  inquiry.metric("port_role_info", R"(role!~"rail|shared")"));
  for (const Series& dead :
       inquiry.at(fmt::format("max by ({}) ({}) == 0", inquiry.node_label(), carrying), now)) {
    const std::string node = inquiry.node_of(dead);
    fold(
        causes,
        [&](const Observation& seen) { return seen.place.node == node && seen.cause <= Cause::LinkDown; },
        {node}, "has lost all its ports");
  }
}

void count_daemons(Inquiry& inquiry, FleetStatus& status, WallTime now) {
  const auto count = [&](std::string_view name) {
    const auto answer = inquiry.at(fmt::format("count({})", inquiry.metric(name)), now);
    return answer.empty() ? 0 : static_cast<std::size_t>(std::clamp(answer.front().value(), 0.0, 1e9));
  };
  status.nodes = count("devices");
  status.fabric_daemons = count("fabric_up");
  Names at_work;
  Names away;
  for (const Series& work :
       inquiry.at(fmt::format("last_over_time({}{}) > {:.0f}",
                              inquiry.metric("maintenance_end_timestamp_seconds", is("device", "")),
                              range_of(remembered), to_unix_seconds(now)),
                  now))
    away.insert(inquiry.node_of(work));
  for (const Series& work : inquiry.at(inquiry.metric("maintenance"), now))
    at_work.insert(work["guid"].empty()
                       ? inquiry.node_of(work)
                       : Place{.switch_name = work["device"], .switch_port = work["port"]}.key());
  const std::string ours =
      fmt::format("count by (job) (last_over_time({}[1h]))", inquiry.metric("build_info"));
  Names silent;
  for (const Series& target :
       inquiry.at(fmt::format("({} == 0 and on (job) {}) or {} == 0", inquiry.selector("up", ""), ours,
                              inquiry.selector("up", R"(job=~"rdmawatch.*")")),
                  now))
    (away.contains(inquiry.node_of(target)) ? at_work : silent).insert(inquiry.node_of(target));
  for (const Series& blind : inquiry.at(inquiry.metric("fabric_up") + " == 0", now))
    status.not_seen.push_back(
        fmt::format("The fabric daemon on {} cannot see its subnet", inquiry.node_of(blind)));
  status.in_maintenance.assign(at_work.begin(), at_work.end());
  status.not_answering.assign(silent.begin(), silent.end());
  for (auto* names : {&status.in_maintenance, &status.not_answering}) std::ranges::sort(*names, natural_less);
}

}  // namespace

FleetStatus find_status(Prometheus& prometheus, const Settings& settings, WallTime now) {
  Inquiry inquiry(prometheus, settings);
  FleetStatus status;
  count_daemons(inquiry, status, now);
  if (status.nodes + status.fabric_daemons + status.not_answering.size() == 0)
    require_data(inquiry, {now - 5min, now}, now);
  require_node_label(inquiry, now);

  const std::string selector = inquiry.metric("alert", R"(severity!="info")");
  const std::vector<Series> alerts = inquiry.at(selector, now);
  Names nodes;
  Names guids;
  for (const Series& alert : alerts)
    alert["check"].empty() ? nodes.insert(inquiry.node_of(alert)) : guids.insert(alert["guid"]);
  guids.erase("");
  // A dead cable is known only from before its alert.
  const auto starts = starts_of(inquiry, selector, now);
  WallTime oldest = now;
  for (const auto& [alert, start] : starts) oldest = std::min(oldest, start);
  Cabling cabling(inquiry, {oldest - remembered, now}, {now});
  cabling.learn_fabric(guids);
  cabling.learn_hosts_of_adapters();
  cabling.learn_nodes(nodes);
  std::map<std::string, double> last_evidence;
  for (const Series& alert : inquiry.at(inquiry.metric("alert_last_evidence_timestamp_seconds"), now))
    last_evidence[identity_of(alert)] = alert.value();
  const Names excused = excused_alerts(inquiry, last_evidence, now);
  std::vector<Observation> observations;
  for (const Series& alert : alerts) {
    if (excused.contains(identity_of(alert))) continue;
    Observation& seen = observations.emplace_back(observe_alert(alert, cabling));
    const auto start = starts.find(identity_of(alert));
    seen.weight = Weight::Harms;
    seen.time = seen.latest = start != starts.end() ? start->second : now;
    seen.earliest = seen.time - 1min;
    const std::string detail =
        alert["check"].empty() || seen.cause != Cause::Subnet ? alert["peer"] : alert["check"];
    seen.what = fmt::format("has {}{}", seen.rule, detail.empty() ? "" : " (" + detail + ")");
    // Its daemon may only be waiting to clear it.
    if (const double last = last_evidence[identity_of(alert)]; last > 0 && last < to_unix_seconds(now - 2min))
      seen.what += ", last seen at " + format_moment(from_unix_seconds(last), now);
  }
  status.causes = find_suspects(observations, now);
  fold_shared_causes(inquiry, status.causes, now);
  std::ranges::stable_sort(status.causes, [](const Suspect& left, const Suspect& right) {
    return std::tuple(right.lead.severity, left.lead.cause, left.lead.time) <
           std::tuple(left.lead.severity, right.lead.cause, right.lead.time);
  });

  status.not_seen.insert(status.not_seen.end(), inquiry.gaps().begin(), inquiry.gaps().end());
  const bool sees_all =
      status.not_seen.empty() && status.not_answering.empty() && status.nodes + status.fabric_daemons > 0;
  status.health = status.causes.empty() ? (sees_all ? Health::Ok : Health::Unknown)
                  : status.causes.front().lead.severity == Severity::Critical ? Health::Critical
                                                                              : Health::Warning;
  return status;
}

}  // namespace rdmawatch::fleet
