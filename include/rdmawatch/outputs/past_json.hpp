#pragma once

#include <map>
#include <vector>

#include "rdmawatch/outputs/json.hpp"
#include "rdmawatch/store/store.hpp"

// The JSON of what the daemon remembers.
namespace rdmawatch {

Json event_json(const Event& event);
Json baselines_json(const std::vector<BaselineSummary>& baselines, const std::string& active);
Json difference_json(const Baseline& from, const Baseline& to);

struct TrendPoint {
  Movement movement;
  bool alerting = false;
};
Json point_json(const Counter& counter, WallTime start, const TrendPoint& point);

}  // namespace rdmawatch
