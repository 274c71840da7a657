#include "rdmawatch/fabric/scan.hpp"

namespace rdmawatch::fabric {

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
  std::ranges::move(check_counters(scene), std::back_inserter(faults));
  scan.assessment = assess(scene, std::move(faults));
  return scan;
}

}  // namespace rdmawatch::fabric
