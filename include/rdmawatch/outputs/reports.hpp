#pragma once

#include <vector>

#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/node/diagnosis.hpp"
#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/outputs/json.hpp"

// The JSON of what the daemon concludes.
namespace rdmawatch {

Json check_json(const Verdict& verdict);
Json alerts_json(const std::vector<Alert>& alerts);
Json readiness_json(const Readiness& readiness);
Json acknowledgement_json(const Acknowledgement& done);
Json maintenance_json(const std::vector<Work>& works);
Json link_reports_json(const std::vector<LinkEndReport>& ends, MonoTime now);
Json diagnoses_json(const std::vector<Diagnosis>& diagnoses, const NodeHealth& health);

}  // namespace rdmawatch
