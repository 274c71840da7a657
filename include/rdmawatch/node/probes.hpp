#pragma once

#include <deque>
#include <map>

#include "rdmawatch/model/growth_window.hpp"
#include "rdmawatch/model/probe_report.hpp"

namespace rdmawatch {

inline constexpr auto round_trip_buckets =
    std::to_array<Duration>({5us, 10us, 25us, 50us, 100us, 250us, 500us, 1ms, 5ms, 25ms, 100ms, 1s});

struct RoundTripCounts {
  std::uint64_t sent = 0;
  std::uint64_t lost = 0;
  std::array<std::uint64_t, round_trip_buckets.size() + 1> buckets{};  // not cumulative
  Duration sum{};
};

struct UsualRoundTrip {
  double seconds = 0;  // a mean that moves by less than a nanosecond at a time
  Duration learned_over{};
};
// By "PEER" or "PEER from SOURCE".
using UsualRoundTrips = std::map<std::string, UsualRoundTrip>;

struct ProbedPath {
  PathReport last;  // without its tallies
  PerService<RoundTripCounts> counts;
  MonoTime first_seen;
  std::optional<MonoTime> last_answer;
  std::deque<std::pair<MonoTime, Duration>> recent;  // RC's round trips
  // Probes lost in a row are an outage, so they enter these only if an answer follows on the same connection.
  PerService<GrowthWindow> sent_while_answering;
  PerService<GrowthWindow> lost_while_answering;
  PerService<std::uint64_t> lost_since_answer;

  bool answers() const { return last_answer && last.failure.empty(); }
  bool leaves_by(std::string_view device, PortNumber port) const {
    return last.device == device && last.port == port;
  }
  std::optional<Duration> median(MonoTime now, Duration window) const;
};

// The form in which the store keeps them.
std::string format_usual(const UsualRoundTrips& usual);
UsualRoundTrips parse_usual(std::string_view text);

// What the probes have shown. It is told the time.
class Probes {
 public:
  // What an earlier run has learned counts for more than what this one has.
  void restore(UsualRoundTrips earlier) {
    earlier.merge(usual_);
    usual_ = std::move(earlier);
  }

  // Up to `keep` of the past is kept for medians.
  void apply(ProbeReport report, MonoTime at, Duration keep);
  // Only while the path answers.
  void learn(const std::string& path, Duration median, MonoTime now);
  void forget_usual(const std::string& path) { usual_.erase(path); }

  // False once the probes' thread has fallen silent, as on a device that hangs.
  bool fresh(MonoTime now) const;

  std::optional<Duration> usual(const std::string& path, Duration least_learned) const;
  const std::map<std::string, ProbedPath>& paths() const { return paths_; }
  const ProbeReport& responder() const { return responder_; }
  const UsualRoundTrips& all_usual() const { return usual_; }

 private:
  std::map<std::string, ProbedPath> paths_;
  UsualRoundTrips usual_;
  std::map<std::string, MonoTime> learned_until_;
  ProbeReport responder_;
  std::optional<MonoTime> reported_;
};

}  // namespace rdmawatch
