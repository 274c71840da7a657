#pragma once

#include "rdmawatch/fabric/mad/sweep.hpp"
#include "rdmawatch/fabric/mad/take_snapshot.hpp"
#include "rdmawatch/fabric/master_activity.hpp"
#include "rdmawatch/fabric/phy_schedule.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/site_files.hpp"

namespace rdmawatch::fabric {

// Decides when to survey the subnet, when to read a part of it again and when to sweep, and does it. It
// blocks, so it needs a thread of its own.
class SweepScheduler {
 public:
  using Opener = std::function<Result<std::unique_ptr<Transport>>(const Settings&)>;

  SweepScheduler(Opener open, Settings settings, SiteFiles files)
      : open_(std::move(open)),
        settings_(std::move(settings)),
        files_(std::move(files)),
        managers_(settings_.manager_patience) {}

  // Does what is due at `now`, which may be no more than asking the master subnet manager. `look_again` asks
  // for a second survey, to bear out the last.
  SweepResult round(MonoTime now, bool look_again);
  void reconfigure(Settings settings, SiteFiles files);
  void close();

  std::atomic<bool> stop = false;  // any thread may set it

 private:
  // How many sweeps must lie between two surveys that events cause.
  enum class Spacing { None = 0, Pressing = 4, Precaution = 10 };

  Status open();
  Status do_what_is_due(SweepResult& round);
  void want_survey(Spacing spacing) { wanted_survey_ = std::min(wanted_survey_.value_or(spacing), spacing); }
  bool survey_is_due() const;
  void doubt(const Doubts& ports);
  void note_changes(const Doubts& ports);
  void watch_master();
  void look_before_sweeping();
  Status survey(SweepResult& round);
  Status refresh(SweepResult& round);
  void sweep(SweepResult& round);

  Opener open_;
  Settings settings_;
  SiteFiles files_;
  std::unique_ptr<Transport> transport_;
  std::optional<MadClient> client_;
  ManagerWatch managers_;
  MasterActivity activity_;
  Sweeper sweeper_;
  std::optional<PhySchedule> phy_;
  std::shared_ptr<const SubnetSnapshot> snapshot_;
  std::shared_ptr<const std::vector<PortCounters>> counters_;
  std::optional<Doubts> doubts_;
  std::optional<Spacing> wanted_survey_;
  std::optional<MonoTime> surveyed_for_event_;
  bool wants_second_look_ = false;
  bool may_look_again_at_once_ = false;
  std::uint64_t sweeps_ = 0;
  MonoTime surveyed_;
  Duration survey_took_{};
  MonoTime rested_;
  MonoTime links_rested_;
  MonoTime keys_allowed_;
  MonoTime next_sweep_;
};

}  // namespace rdmawatch::fabric
