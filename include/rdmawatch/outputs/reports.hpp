#pragma once

#include <map>
#include <vector>

#include "rdmawatch/health/diagnosis.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/outputs/json.hpp"
#include "rdmawatch/store/store.hpp"

// The JSON of what the daemon concludes and remembers.
namespace rdmawatch {

Json alerts_json(const std::vector<Alert>& alerts);
Json check_json(const Verdict& verdict);
Json acknowledgement_json(const Monitor::Acknowledgement& done, const Status& saved);
Json diagnoses_json(const std::vector<Diagnosis>& diagnoses, const Monitor& monitor);
Json events_json(const std::vector<Event>& events);
Json baselines_json(const std::vector<BaselineSummary>& baselines, const std::string& active);
Json difference_json(const Baseline& from, const Baseline& to);

struct TrendPoint {
  Movement movement;
  bool alerting = false;
};
using Trend = std::map<WallTime, TrendPoint>;
Json trend_json(const std::string& device, std::optional<PortNumber> port, const SeriesKey& key,
                const Trend& trend);

}  // namespace rdmawatch
