#include "rdmawatch/fabric/scan.hpp"

#include <algorithm>
#include <set>

namespace rdmawatch::fabric {

namespace {

// A survey takes a while, and a host that boots or a cable that is plugged meanwhile makes its parts
// disagree. So a fault that rests on it stands only if a second survey bears it out.
Status confirm(Pipeline& pipeline, const NameMap& names, const Scene& first, std::vector<Fault>& structure,
               std::vector<Fault>& counters) {
  const auto is_grave = [](const Fault& fault) { return fault.severity > Severity::Info; };
  const auto is_silence = [](const Fault& fault) { return fault.check->name == "silent_node"; };
  if (std::ranges::none_of(structure, is_grave) && std::ranges::none_of(counters, is_silence)) return Done{};
  const auto survey = survey_subnet(pipeline, names);
  if (!survey) return survey.error();

  std::set<std::pair<const Check*, PortId>> again;
  for (const Fault& fault : check_structure({*survey, first.counters, first.trends, first.settings,
                                             first.health, first.accepted, first.now, true}))
    again.emplace(fault.check, fault.subject);
  // A second look that was blind in places disproves nothing.
  const bool saw_less = survey->unchecked.size() > first.survey.unchecked.size();
  std::erase_if(structure, [&](const Fault& fault) {
    return is_grave(fault) && !saw_less && !again.contains({fault.check, fault.subject});
  });
  std::set<PortId> in_service;
  for (const End end : survey->subnet.addressed) {
    if (survey->subnet.in_service(end)) in_service.insert(id_of(survey->subnet, end));
  }
  std::erase_if(counters, [&](const Fault& fault) {
    return is_silence(fault) && !saw_less && !in_service.contains(fault.subject);
  });
  return Done{};
}

}  // namespace

Result<Scan> scan_subnet(Pipeline& pipeline, const NameMap& names, const Settings& settings,
                         const HealthSettings& health, Duration interval) {
  auto survey = survey_subnet(pipeline, names);
  if (!survey) return survey.error();
  Scan scan{std::move(*survey)};
  const Subnet& subnet = scan.survey.subnet;
  Sweeper sweeper;
  Trends trends;
  const MonoTime start = pipeline.now();
  trends.take(subnet, sweeper.sweep(pipeline, subnet, subnet.linked_ends), start);
  pipeline.rest(interval - (pipeline.now() - start));
  scan.counters = sweeper.sweep(pipeline, subnet, subnet.linked_ends);
  trends.take(subnet, scan.counters, pipeline.now());

  const std::vector<Manager> before = std::exchange(scan.survey.managers, read_managers(pipeline, subnet));
  if (pipeline.failure()) return *pipeline.failure();
  const AcceptedCables none;
  Scene scene{scan.survey, scan.counters, trends, settings, health, none, pipeline.now(), true};
  const Manager* old_master = master_among(before);
  const Manager* master = master_among(scan.survey.managers);
  if (old_master != nullptr && master != nullptr && old_master->at != master->at)
    scene.failover = {subnet.name_of(old_master->at), subnet.name_of(master->at)};

  std::vector<Fault> faults = check_structure(scene);
  std::vector<Fault> of_counters = check_counters(scene);
  if (const Status confirmed = confirm(pipeline, names, scene, faults, of_counters); !confirmed)
    return confirmed.error();
  std::ranges::move(of_counters, std::back_inserter(faults));
  scan.assessment = assess(scene, std::move(faults));
  return scan;
}

}  // namespace rdmawatch::fabric
