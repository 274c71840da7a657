#pragma once

#include <vector>

#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/node/diagnosis.hpp"
#include "rdmawatch/outputs/json.hpp"

// The JSON of what the daemon concludes.
namespace rdmawatch {

Json check_json(const Verdict& verdict);
Json acknowledgement_json(const Acknowledgement& done, const Status& saved);
Json diagnoses_json(const std::vector<Diagnosis>& diagnoses, const NodeHealth& health);

}  // namespace rdmawatch
