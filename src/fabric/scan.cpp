#include "rdmawatch/fabric/scan.hpp"
#include "rdmawatch/fabric/mad/phy_reader.hpp"

#include <algorithm>
#include <set>

namespace rdmawatch::fabric {

namespace {

// A snapshot takes a while, and a host that boots or a cable that is plugged meanwhile makes its parts
// disagree. So a fault that rests on it stands only if a second snapshot bears it out.
Status confirm(MadClient& client, const NameMap& names, ManagerWatch& managers, const CheckContext& first,
               std::vector<Finding>& structure, std::vector<Finding>& counters) {
  const auto is_grave = [](const Finding& finding) { return finding.severity > Severity::Info; };
  const auto is_silence = [](const Finding& finding) { return finding.subject.part.check == "silent_node"; };
  if (std::ranges::none_of(structure, is_grave) && std::ranges::none_of(counters, is_silence)) return Done{};
  const auto snapshot = take_snapshot(client, names, managers);
  if (!snapshot) return snapshot.error();

  std::set<AlertKey> again;
  for (const Finding& finding :
       check_structure({*snapshot, first.counters, first.trends, first.settings, first.health, first.accepted,
                        first.alerts, first.now, true}))
    again.insert(key_of(finding));
  // A second look that was blind in places disproves nothing.
  const bool saw_less = snapshot->unchecked.size() > first.snapshot.unchecked.size();
  std::erase_if(structure, [&](const Finding& finding) {
    return is_grave(finding) && !saw_less && !again.contains(key_of(finding));
  });
  std::set<PortId> in_service;
  for (const End end : snapshot->subnet.addressed) {
    if (snapshot->subnet.in_service(end)) in_service.insert(id_of(snapshot->subnet, end));
  }
  std::erase_if(counters, [&](const Finding& finding) {
    return is_silence(finding) && !saw_less && !in_service.contains(port_of(finding.subject.unit));
  });
  return Done{};
}

}  // namespace

Result<Scan> scan_subnet(MadClient& client, const NameMap& names, const Settings& settings,
                         const HealthSettings& health, Duration interval) {
  ManagerWatch managers(settings.manager_patience);
  auto snapshot = take_snapshot(client, names, managers);
  if (!snapshot) return snapshot.error();
  Scan scan{std::move(*snapshot)};
  const Subnet& subnet = scan.snapshot.subnet;
  Sweeper sweeper;
  Trends trends;
  trends.keep_what_rules_need(health);
  const MonoTime start = client.now();
  trends.take(subnet, sweeper.sweep(client, subnet, subnet.linked_ends), start);
  client.rest(interval - (client.now() - start));
  scan.counters = sweeper.sweep(client, subnet, subnet.linked_ends);
  trends.take(subnet, scan.counters, client.now());

  if (settings.phy) scan.phy.take(PhyReader().read(client, subnet, all_phy_ends(subnet)));
  const std::vector<Manager> before = std::exchange(scan.snapshot.managers, managers.read(client, subnet));
  if (client.failure()) return *client.failure();
  const AcceptedCables none;
  const AlertTracker no_alerts;
  CheckContext context{scan.snapshot, scan.counters, trends,         settings, health,
                       none,          no_alerts,     {client.now()}, true};
  if (settings.phy) context.phy = &scan.phy;
  const Manager* old_master = master_among(before);
  const Manager* master = master_among(scan.snapshot.managers);
  if (old_master != nullptr && master != nullptr && old_master->at != master->at)
    context.failover = {subnet.name_of(old_master->at), subnet.name_of(master->at)};

  std::vector<Finding> findings = check_structure(context);
  std::vector<Finding> of_counters = check_counters(context).findings;
  if (const Status confirmed = confirm(client, names, managers, context, findings, of_counters); !confirmed)
    return confirmed.error();
  std::ranges::move(of_counters, std::back_inserter(findings));
  scan.assessment = assess(context, std::move(findings));
  return scan;
}

std::vector<Finding> judge_phy(const SubnetSnapshot& snapshot, const PhyHistory& phy,
                               const HealthSettings& health) {
  const std::vector<PortCounters> no_counters;
  const Trends no_trends;
  const Settings settings;
  const AcceptedCables none;
  const AlertTracker no_alerts;
  const CheckContext context{snapshot,  no_counters, no_trends, settings, health, none,
                             no_alerts, {},          true,      {},       &phy};
  return assess(context, check_counters(context).findings).findings;
}

}  // namespace rdmawatch::fabric
