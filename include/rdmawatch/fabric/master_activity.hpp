#pragma once

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"

namespace rdmawatch::fabric {

// Tells when the master subnet manager has reconfigured the subnet.
//
// Traps would need a Set to subscribe to, and the master clears a switch's change flag at once. But its
// activity count rises with each request that it sends: by one or two for each switch while it only polls,
// and by at least one for each port when something has changed.
class MasterActivity {
 public:
  static constexpr Duration poll_interval = 2s;

  // Bursts of work that are less than `pause` apart are one reconfiguration.
  void take(const Manager* master, std::size_t switches, Duration pause, MonoTime now);
  void note_link_change(MonoTime now) { link_changed_ = now; }

  // What it shows now is half done. A master that never calms does not count as such.
  bool at_work(MonoTime now) const;
  // Once after each burst.
  bool take_burst(MonoTime now);
  // Once for a reconfiguration that is over and that no link accounts for: partitions or routes may be new.
  bool take_unexplained(MonoTime now);

 private:
  struct Count {
    Guid master{};
    std::uint32_t requests = 0;
    MonoTime at;
  };
  std::optional<Count> last_;
  bool working_ = false;
  bool worked_ = false;  // it was not only mute
  bool burst_untold_ = false;
  std::optional<MonoTime> began_;
  MonoTime calm_from_;
  std::optional<MonoTime> link_changed_;
};

}  // namespace rdmawatch::fabric
