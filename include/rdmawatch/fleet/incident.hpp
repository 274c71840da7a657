#pragma once

#include "rdmawatch/fleet/observation.hpp"
#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/fleet/settings.hpp"
#include "rdmawatch/model/workload.hpp"

namespace rdmawatch::fleet {

struct IncidentQuestion {
  std::optional<Workload> workload;  // else the nodes
  std::vector<std::string> nodes;
  std::optional<WallTime> at;  // else the workload's end, or now
  Duration around = 5min;
};

enum class IncidentVerdict { Network, NoFaultSeen, Unknown };
std::string_view to_string(IncidentVerdict verdict);

struct Incident {
  IncidentVerdict verdict = IncidentVerdict::Unknown;
  WallTime at;
  bool at_is_end = false;  // of the workload
  Period window;
  std::vector<std::string> nodes;
  std::vector<std::string> nodes_without_data;
  std::vector<Suspect> suspects;
  std::vector<Observation> timeline;  // a symptom comes after what may have caused it
  std::vector<std::string> not_seen;
  std::size_t nodes_that_gave_up = 0;  // connections, beside the first suspect
};

// For the many times of one report, which names its zone once: "02:12:51", with the date on another day.
std::string clock_near(WallTime time, WallTime at);

// Was it the network, and which part? Throws NoAnswer.
Incident investigate(Prometheus& prometheus, const Settings& settings, const IncidentQuestion& question,
                     WallTime now);

}  // namespace rdmawatch::fleet
