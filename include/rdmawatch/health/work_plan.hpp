#pragma once

#include <map>
#include <utility>
#include <vector>

#include "rdmawatch/base/result.hpp"
#include "rdmawatch/model/event.hpp"

namespace rdmawatch {

// Announced work on a port, a device, or all that a daemon watches.
struct Work {
  NamedUnit on;
  std::string reason;
  std::string by;
  WallTime start;
  WallTime end;

  // "mlx5_0/1", or "everything".
  std::string subject() const;
};

// The maintenance that a daemon knows of, and until when the faults of each unit are dealt with. Another
// daemon that saw the same faults learns that through Prometheus.
class WorkPlan {
 public:
  static constexpr Duration longest = 30 * 24h;
  static constexpr std::size_t longest_text = 200;
  static constexpr std::size_t most_works = 10'000;

  // Work that is already announced for the unit gets the new end and reason.
  Status start(std::vector<Work> works);
  // Ends the work on these units and on their ports.
  Result<std::vector<Work>> end(const std::vector<NamedUnit>& units, const std::string& by, WallTime now);
  // What this unit has shown so far was accepted or repaired.
  void settle(const UnitId& unit, WallTime now);
  // Ends what has run out. Returns the work that ended within `lag`, whose effects may still be in the next
  // reading, and any that it has not returned yet.
  std::vector<Work> advance(WallTime now, Duration lag);

  const std::vector<Work>& current() const { return current_; }
  bool covers(const UnitId& unit) const;
  // Ahead of now while there is work.
  std::map<UnitId, WallTime> dealt_with_until() const;

  std::string serialize() const;
  // What was announced in this run is newer.
  Status restore(const std::string& stored);
  bool take_changed() { return std::exchange(changed_, false); }
  std::vector<Event> take_events() { return std::exchange(events_, {}); }

 private:
  void finish(Work work, WallTime at, const std::string& how);

  std::vector<Work> current_;
  std::vector<Work> ended_;
  std::map<UnitId, WallTime> settled_;
  std::vector<Event> events_;
  bool changed_ = false;
};

}  // namespace rdmawatch
