#pragma once

#include <map>
#include <string>

#include "rdmawatch/model/node.hpp"

namespace rdmawatch {

struct UnitSnapshot {
  std::string device;
  std::map<std::string, std::uint64_t> totals;  // by stored_name(); zeros are left out
  std::map<std::string, std::string> facts;     // "firmware", "rate", ...
};

enum class BaselineKind { Initial, Weekly, Manual };
std::string_view to_string(BaselineKind kind);

// A frozen copy of the totals and the inventory.
struct Baseline {
  std::string name;
  BaselineKind kind = BaselineKind::Initial;
  WallTime taken;
  std::map<UnitId, UnitSnapshot> units;

  // The series' growth since, in its counter's integer unit.
  std::uint64_t delta(const UnitId& unit, const SeriesKey& key, const Series& series) const;
};

struct FactChange {
  std::string fact;
  std::string before;  // empty: there was none
  std::string after;
};

struct UnitDifference {
  UnitId unit;
  std::string device;
  std::vector<FactChange> changes;
  std::map<SeriesKey, std::uint64_t> growth;
};

// The units in which anything changed or grew, in natural order.
std::vector<UnitDifference> compare(const Baseline& from, const Baseline& to);

// RDMA's bytes, errors and congestion: what a look at the past shows unless asked for more.
bool is_headline(const Counter& counter);

// Letters, digits, '.', '_' and '-', at most 64 of them.
Status check_baseline_name(std::string_view name);

Baseline take_baseline(std::string name, BaselineKind kind, const Node& node, Instant now);

}  // namespace rdmawatch
