#pragma once

#include "rdmawatch/fleet/cables.hpp"
#include "rdmawatch/fleet/incident.hpp"
#include "rdmawatch/fleet/status.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

Json incident_json(const fleet::Incident& incident);
Json fleet_status_json(const fleet::FleetStatus& status);
Json cable_ranking_json(const fleet::CableRanking& ranking, fleet::Period period);

}  // namespace rdmawatch
