#pragma once

#include "rdmawatch/fabric/mad/sweep.hpp"
#include "rdmawatch/fabric/mad/take_snapshot.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/site_files.hpp"

namespace rdmawatch::fabric {

// Decides when to discover and when to sweep, and does it. It blocks, so it needs a thread of its own.
class SweepScheduler {
 public:
  using Opener = std::function<Result<std::unique_ptr<Transport>>(const Settings&)>;

  SweepScheduler(Opener open, Settings settings, SiteFiles files)
      : open_(std::move(open)), settings_(std::move(settings)), files_(std::move(files)) {}

  // Does what is due at `now`, which may be no more than asking the master subnet manager.
  SweepResult round(MonoTime now, bool look_again);
  void reconfigure(Settings settings, SiteFiles files);
  void close() { transport_.reset(); }

  std::atomic<bool> stop = false;  // any thread may set it

 private:
  Status do_what_is_due(MadClient& client, SweepResult& round);
  // Returns whether the master is in the middle of a reconfiguration.
  bool watch_master(MadClient& client);

  Opener open_;
  Settings settings_;
  SiteFiles files_;
  std::unique_ptr<Transport> transport_;
  Sweeper sweeper_;
  std::shared_ptr<const SubnetSnapshot> snapshot_;
  std::vector<Manager> managers_;
  bool stale_ = true;
  MonoTime discovered_;
  MonoTime managers_read_;
  MonoTime rested_;
  MonoTime next_sweep_;
};

}  // namespace rdmawatch::fabric
