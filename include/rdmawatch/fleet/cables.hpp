#pragma once

#include <array>

#include "rdmawatch/fleet/observation.hpp"
#include "rdmawatch/fleet/prometheus.hpp"
#include "rdmawatch/fleet/settings.hpp"

namespace rdmawatch::fleet {

// What one cable did in a period.
struct CableRecord {
  // What an end received. Both are as Place::ends() has them.
  struct End {
    bool counted = false;  // some daemon reads its counters
    double bit_errors = 0;
    double damaged_packets = 0;
    std::optional<double> error_ratio;
  };

  Place place;
  std::array<End, 2> ends{};
  double drops = 0;
  std::set<std::int64_t> bad_days;  // counted back from the period's end
  std::set<std::string> alerts;
  std::string earlier_serial;  // of a part that was replaced in the period
  bool down = false;           // at the period's end

  // Higher is worse.
  double score() const;
};

struct CableRanking {
  std::vector<CableRecord> cables;  // worst first
  std::size_t with_trouble = 0;     // before the list was cut
  std::vector<std::string> not_seen;
  bool partial = false;  // Prometheus said so of an answer
};

// Throws NoAnswer.
CableRanking rank_cables(Prometheus& prometheus, const Settings& settings, Period period, std::size_t worst,
                         WallTime now);

}  // namespace rdmawatch::fleet
