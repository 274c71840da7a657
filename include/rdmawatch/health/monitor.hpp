#pragma once

#include <optional>
#include <vector>

#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/health/memory.hpp"
#include "rdmawatch/health/rule.hpp"

namespace rdmawatch {

// Readings go in; the state of the node, alerts and events come out. It does no I/O and is told the
// time, so the daemon, the one-shot commands and a simulated month all run the same code.
class Monitor {
 public:
  Monitor(HealthSettings settings, HostInfo host, Memory memory = {});
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  void apply(const Listing& listing, Instant at) { node_.apply(listing, at); }
  void apply(Reading reading);
  void apply(const Notice& notice) { node_.apply(notice); }
  void evaluate(Instant now);
  void reconfigure(HealthSettings settings) { settings_ = std::move(settings); }
  void use_baseline(Baseline baseline) { baseline_ = std::move(baseline); }
  void note(Event event) { events_.push_back(std::move(event)); }

  const Node& node() const { return node_; }
  const HostInfo& host() const { return host_; }
  const HealthSettings& settings() const { return settings_; }
  const AcceptedInventory& accepted() const { return accepted_; }
  const Baseline& baseline() const { return baseline_; }
  std::vector<Alert> alerts() const { return tracker_.firing(); }
  Situation situation(Instant now) const;

  Memory memory() const;
  std::vector<Event> take_events();
  // True once after something changed that a crash should not lose.
  bool take_changed();

 private:
  bool awaits_judgement(const UnitId& unit) const;

  HealthSettings settings_;
  HostInfo host_;
  Node node_;
  AcceptedInventory accepted_;
  AlertTracker tracker_;
  Baseline baseline_;
  std::vector<Event> events_;
  bool changed_ = false;
};

}  // namespace rdmawatch
