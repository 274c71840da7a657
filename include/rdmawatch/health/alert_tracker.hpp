#pragma once

#include <functional>
#include <map>
#include <vector>

#include "rdmawatch/health/alert.hpp"
#include "rdmawatch/model/event.hpp"

namespace rdmawatch {

// One rule's view of one port or device.
struct Judgement {
  std::string device;
  Duration hold{};
  Duration clear_after{};
  bool known = true;  // if not, the lack of a finding proves nothing
  std::vector<Finding> findings;
};
using Judgements = std::map<UnitId, Judgement>;

// Turns findings into alerts: `for` delays firing, `clear_after` delays clearing, each severity on its own.
class AlertTracker {
 public:
  explicit AlertTracker(const std::vector<Alert>& firing_before = {});

  // An alert whose unit has no judgement ends at once, unless `awaited` says that one is still to come.
  void update(const std::string& rule, const Judgements& judgements,
              const std::function<bool(const UnitId&)>& awaited, Instant now);
  // Ends alerts at once, naming `reason` in the timeline. Returns those that were firing.
  std::vector<Alert> withdraw(const std::function<bool(const AlertKey&)>& which, std::string_view reason,
                              Instant now);

  // Worst first.
  std::vector<Alert> firing() const;
  bool is_firing(const AlertKey& key) const;
  std::vector<Event> take_events() { return std::exchange(events_, {}); }

 private:
  struct Level {
    bool firing = false;
    std::optional<MonoTime> held_since;
    std::optional<MonoTime> gone_since;
  };
  struct Track {
    Alert alert;
    std::array<Level, all_severities.size()> levels;

    std::optional<Severity> severity() const;
    bool idle() const;
  };

  void advance(Track& track, const Judgement& judgement, Instant now);
  void announce(const Alert& alert, Instant now, std::string message, bool worrying);

  std::map<AlertKey, Track> tracks_;
  std::vector<Event> events_;
};

}  // namespace rdmawatch
