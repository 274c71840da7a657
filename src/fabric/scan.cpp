#include "rdmawatch/fabric/scan.hpp"

#include <algorithm>
#include <set>

namespace rdmawatch::fabric {

namespace {

// A snapshot takes a while, and a host that boots or a cable that is plugged meanwhile makes its parts
// disagree. So a fault that rests on it stands only if a second snapshot bears it out.
Status confirm(MadClient& client, const NameMap& names, const CheckContext& first,
               std::vector<Fault>& structure, std::vector<Fault>& counters) {
  const auto is_grave = [](const Fault& fault) { return fault.severity > Severity::Info; };
  const auto is_silence = [](const Fault& fault) { return fault.check->name == "silent_node"; };
  if (std::ranges::none_of(structure, is_grave) && std::ranges::none_of(counters, is_silence)) return Done{};
  const auto snapshot = take_snapshot(client, names);
  if (!snapshot) return snapshot.error();

  std::set<std::pair<const Check*, PortId>> again;
  for (const Fault& fault : check_structure({*snapshot, first.counters, first.trends, first.settings,
                                             first.health, first.accepted, first.now, true}))
    again.emplace(fault.check, fault.subject);
  // A second look that was blind in places disproves nothing.
  const bool saw_less = snapshot->unchecked.size() > first.snapshot.unchecked.size();
  std::erase_if(structure, [&](const Fault& fault) {
    return is_grave(fault) && !saw_less && !again.contains({fault.check, fault.subject});
  });
  std::set<PortId> in_service;
  for (const End end : snapshot->subnet.addressed) {
    if (snapshot->subnet.in_service(end)) in_service.insert(id_of(snapshot->subnet, end));
  }
  std::erase_if(counters, [&](const Fault& fault) {
    return is_silence(fault) && !saw_less && !in_service.contains(fault.subject);
  });
  return Done{};
}

}  // namespace

Result<Scan> scan_subnet(MadClient& client, const NameMap& names, const Settings& settings,
                         const HealthSettings& health, Duration interval) {
  auto snapshot = take_snapshot(client, names);
  if (!snapshot) return snapshot.error();
  Scan scan{std::move(*snapshot)};
  const Subnet& subnet = scan.snapshot.subnet;
  Sweeper sweeper;
  Trends trends;
  const MonoTime start = client.now();
  trends.take(subnet, sweeper.sweep(client, subnet, subnet.linked_ends), start);
  client.rest(interval - (client.now() - start));
  scan.counters = sweeper.sweep(client, subnet, subnet.linked_ends);
  trends.take(subnet, scan.counters, client.now());

  const std::vector<Manager> before = std::exchange(scan.snapshot.managers, read_managers(client, subnet));
  if (client.failure()) return *client.failure();
  const AcceptedCables none;
  CheckContext context{scan.snapshot, scan.counters, trends, settings, health, none, client.now(), true};
  const Manager* old_master = master_among(before);
  const Manager* master = master_among(scan.snapshot.managers);
  if (old_master != nullptr && master != nullptr && old_master->at != master->at)
    context.failover = {subnet.name_of(old_master->at), subnet.name_of(master->at)};

  std::vector<Fault> faults = check_structure(context);
  std::vector<Fault> of_counters = check_counters(context);
  if (const Status confirmed = confirm(client, names, context, faults, of_counters); !confirmed)
    return confirmed.error();
  std::ranges::move(of_counters, std::back_inserter(faults));
  scan.assessment = assess(context, std::move(faults));
  return scan;
}

}  // namespace rdmawatch::fabric
