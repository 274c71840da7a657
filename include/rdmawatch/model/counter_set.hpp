#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/model/counter_step.hpp"
#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch {

struct SeriesKey {
  const Counter* counter = nullptr;
  std::string detail;
  std::string member;  // set only under a bond, so that any other netdev may be renamed without loss
  auto operator<=>(const SeriesKey&) const = default;
};

// The name that a series is stored under: "pfc_pause_frames_sent/3/eth0".
std::string stored_name(const SeriesKey& key);
std::optional<SeriesKey> parse_stored_name(std::string_view name);

// What lets a series carry on after a restart.
struct SeriesTotal {
  std::string spelling;
  std::uint64_t raw = 0;
  std::uint64_t total = 0;
  WallTime seen;
};
using SeriesTotals = std::map<std::string, SeriesTotal>;

enum class Presence { Read, Unreadable, Gone };

struct Series {
  Source source = Source::Counters;
  Origin origin = Origin::Pma;
  std::string spelling;
  std::size_t preference = 0;
  std::uint64_t multiplier = 1;
  std::string netdev;
  Presence presence = Presence::Read;
  bool saturated = false;
  std::uint64_t raw = 0;    // as the hardware shows it
  std::uint64_t total = 0;  // lifetime growth, multiplied
  std::uint64_t last_growth = 0;
  Duration last_span{};  // zero after a first reading
  MonoTime first_seen;
  Instant last_seen;
  GrowthWindow window;
  Doubt doubt;

  // The hardware's own value, in the counter's base unit.
  double value(const Counter& counter) const {
    return counter.in_base_unit(raw) * static_cast<double>(multiplier);
  }
};

struct Growth {
  std::uint64_t count = 0;
  Duration span{};        // the time that the readings cover
  bool complete = false;  // the series was already known when the window began

  double per_second() const {
    return span > Duration::zero() ? static_cast<double>(count) / to_seconds(span) : 0;
  }
};

struct IngestContext {
  Source source = Source::Counters;
  Instant at;
  std::string_view family;
  bool bonded = false;
  std::optional<BitRate> link_rate;
  std::optional<MonoTime> last_unlinked;  // the last moment at which the link may have been down
  std::map<std::string, MonoTime> member_unlinked;
  std::optional<MonoTime> last_registered;
};

struct IngestOutcome {
  std::vector<const Counter*> reset;
  std::uint64_t connections_given_up = 0;
  std::uint64_t unseen_drops = 0;  // of a link that was up at every poll
  bool errors_changed = false;     // or a series is new: worth storing soon
};

// The counters of one port, or of one device as a whole.
class CounterSet {
 public:
  using SeriesMap = std::map<SeriesKey, Series>;

  explicit CounterSet(SeriesTotals earlier = {}) : earlier_(std::move(earlier)) {}

  // `blocks` is all that one reading of `context.source` holds for this port.
  IngestOutcome ingest(std::span<const CounterBlock* const> blocks, const IngestContext& context);

  const SeriesMap& series() const { return series_; }
  std::vector<const SeriesMap::value_type*> series_of(const Counter& counter) const;
  Growth growth(const Series& series, MonoTime start) const;
  SeriesTotals totals() const;
  // Adds what an earlier run counted, after this one has begun.
  void continue_from(SeriesTotals earlier);

  // Makes rules start afresh, as after a cable was replaced. Totals stay.
  void forget_recent_growth();
  // The same for what planned work has caused.
  void forget_errors_since(MonoTime start);

 private:
  struct Candidate;
  using Candidates = std::map<SeriesKey, Candidate>;

  Candidates choose_spellings(std::span<const CounterBlock* const> blocks,
                              const IngestContext& context) const;
  Plausibility compare_with_last(const Candidates& candidates, const IngestContext& context) const;
  bool link_dropped(const Candidates& candidates, const std::string& member) const;
  void begin_series(const SeriesKey& key, const Candidate& candidate, const IngestContext& context);

  SeriesMap series_;
  SeriesTotals earlier_;             // of series that have not been read since the start
  PerSource<GrowthWindow> watched_;  // nanoseconds covered by each source's readings
  PerSource<std::optional<MonoTime>> last_reading_;
};

}  // namespace rdmawatch
