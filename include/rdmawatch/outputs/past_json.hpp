#pragma once

#include <map>
#include <vector>

#include "rdmawatch/outputs/json.hpp"
#include "rdmawatch/store/store.hpp"

// The JSON of what the daemon remembers.
namespace rdmawatch {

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
