#pragma once

#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/survey.hpp"
#include "rdmawatch/fabric/sweep.hpp"

namespace rdmawatch::fabric {

// What one round on the fabric brought.
struct Round {
  std::optional<Error> failure;
  std::shared_ptr<const Survey> survey;  // the one that `counters` go with
  std::optional<std::vector<PortCounters>> counters;
  std::optional<Duration> discovery_took;
  Duration sweep_took{};
  Traffic traffic;
  MonoTime next_due;
};

// Decides when to discover and when to sweep, and does it. It blocks, so it needs a thread of its own.
class Patrol {
 public:
  using Opener = std::function<Result<std::unique_ptr<Transport>>(const Settings&)>;

  Patrol(Opener open, Settings settings, SiteFiles files)
      : open_(std::move(open)), settings_(std::move(settings)), files_(std::move(files)) {}

  // Does what is due at `now`, which may be no more than asking the master subnet manager.
  Round round(MonoTime now, bool look_again);
  void reconfigure(Settings settings, SiteFiles files);
  void close() { transport_.reset(); }

  std::atomic<bool> stop = false;  // any thread may set it

 private:
  Status patrol(Pipeline& pipeline, Round& round);
  // Returns whether the master is in the middle of a reconfiguration.
  bool watch_master(Pipeline& pipeline);

  Opener open_;
  Settings settings_;
  SiteFiles files_;
  std::unique_ptr<Transport> transport_;
  Sweeper sweeper_;
  std::shared_ptr<const Survey> survey_;
  std::vector<Manager> managers_;
  bool stale_ = true;
  MonoTime discovered_;
  MonoTime managers_read_;
  MonoTime rested_;
  MonoTime next_sweep_;
};

}  // namespace rdmawatch::fabric
