#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/node/past_window.hpp"

namespace rdmawatch {

enum class Outcome { Fine, Trouble, Unmeasured };
std::string_view to_string(Outcome outcome);

struct Measurement {
  std::string name;
  Outcome outcome = Outcome::Unmeasured;
  std::string text;  // the value in words, or why there is none
  std::optional<double> value{};
  std::string threshold{};
  std::string baseline{};  // what is usual for this port
};

struct Step {
  std::string name;  // "physical", then "loss", "congestion", "latency", "bandwidth" and perhaps "state"
  std::vector<Measurement> measurements{};

  // Trouble if any measurement is; unmeasured only if all are.
  Outcome outcome() const;
};

struct Conclusion {
  std::string_view cause;  // "bad_cable", "congestion_loss", ...
  // "loss", "congestion", "latency", "bandwidth", "link", "hardware", "none" or "unknown"
  std::string_view trouble_class;
  bool physical = false;
  std::string summary;
  std::string next_step;
  std::optional<Alert> basis{};  // if it rests on an alert, which may look further back than the window

  bool is_trouble() const { return trouble_class != "none" && trouble_class != "unknown"; }
  // The cause in words.
  std::string title() const;
};

struct Diagnosis {
  std::string device;
  std::optional<PortNumber> port;  // nothing for a device that is gone or unread
  Duration window{};
  Conclusion conclusion;
  std::vector<Step> steps{};
  std::vector<Alert> alerts{};
  Duration seen{};  // how much of the window the readings cover
  WallTime until{};
  std::vector<Workload> workloads{};  // that used the port in the window
};

// One for each matching port, and for each matching device that is missing. `past` is the history of the
// window, which fills in for what happened before this run.
std::vector<Diagnosis> diagnose(const NodeHealth& health, const Selector& which, Duration window, Instant now,
                                const PastWindows& past = {});

// The same for a period that is over, from its history alone. The present state and alerts play no part.
std::vector<Diagnosis> diagnose_past(const NodeHealth& health, const Selector& which,
                                     std::pair<WallTime, WallTime> period, Instant now,
                                     const PastWindows& past);

}  // namespace rdmawatch
