#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <functional>
#include "rdmawatch/model/counter_set.hpp"
#include "rdmawatch/model/event.hpp"
#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

// A reading older than three intervals, and at least 3 s, is withheld.
Duration shelf_life(Duration interval);

struct SourceState {
  bool answered = false;  // with data or with an error
  bool offered = true;
  std::optional<Instant> last_success;
  MonoTime fresh_until = MonoTime::min();
  MonoTime due_by;  // overdue after this, if it has not answered since
  Duration took{};
  std::optional<Error> failure;  // of the last reading
  std::vector<std::string> problems;
  std::uint64_t errors = 0;  // failed readings and unreadable values
  Payload payload;           // of the last reading

  // A failed reading withholds the one before it: an old value is never passed off as new.
  bool fresh(MonoTime now) const { return !failure && now <= fresh_until; }
  bool overdue(MonoTime now) const { return now > due_by; }
};

struct GidMove {
  MonoTime at;
  unsigned from = 0;
  unsigned to = 0;
};

struct Port {
  PortInfo info;
  PortStatus status;                     // the last reading; see Device::status_of
  std::optional<PortStatus> last_known;  // the last reading in which the state could be read
  std::optional<MonoTime> last_unlinked;
  std::optional<MonoTime> links_changed;  // the port's own, or a bond member's
  std::optional<BitRate> last_rate;
  std::optional<BitRate> member_speed;              // of a bond's fastest member
  std::map<std::string, MonoTime> member_unlinked;  // as last_unlinked, for each member
  bool has_netdev_speed = false;        // once it has, the driver's rough guess never stands in for it
  std::optional<WallTime> state_since;  // when a change was last seen
  std::optional<WallTime> last_change;  // the same, or when a counter showed a drop
  std::optional<WallTime> last_down;
  bool seen_up = false;           // since this process started, or the device was registered
  GrowthWindow drops;             // those seen by polling the state
  std::uint64_t drop_count = 0;   // the same, ever
  bool drop_unconfirmed = false;  // a counter has shown one since the state was last read
  std::map<std::string, std::string> module_serials;  // the last seen, by netdev
  std::map<std::string, std::string> neighbors;       // the last heard, by netdev: "NAME PORT"
  CounterSet counters;
  Role shape = Role::Rail;           // `info.role`, but for Role::NoRdma
  std::optional<UnitId> first_half;  // of a shared port, if this is the second
  bool carries_rdma = false;
  std::optional<GidEntry> job_gid;  // the last seen
  std::optional<GidMove> gid_move;
};

// What outlasts a device's absence.
struct Incidents {
  struct Reset {
    Instant at;
    std::string how;
  };

  std::optional<Notice> last_fatal;
  std::optional<Reset> last_reset;
  std::optional<MonoTime> firmware_failed_since;  // by devlink, while it has not recovered
};

struct Device {
  DeviceId id;
  DeviceEntry entry;
  std::optional<DeviceInfo> info;
  std::optional<MonoTime> last_registered;
  std::map<PortNumber, Port> ports;
  CounterSet counters;
  PerSource<SourceState> sources;
  std::map<std::string, std::uint64_t> notices;  // how many of each kind
  std::map<std::string, MonoTime> quiet_until;   // before which a kind makes no further event
  Incidents incidents;
  HealthReporters reporters;       // the last seen
  std::optional<DeviceId> parent;  // of a virtual function, if that is watched

  // The source's last reading, if it is fresh.
  template <typename T>
  const T* latest(Source source, MonoTime now) const {
    return sources[source].fresh(now) ? std::get_if<T>(&sources[source].payload) : nullptr;
  }

  // False when the filter turned out to exclude every port.
  bool watched() const { return !info || !info->ports.empty(); }
  bool carries_rdma() const;
  const PortStatus* status_of(const Port& port, MonoTime now) const;
  bool is_current(const Series& series, MonoTime now) const;
};

using CounterTotals = std::map<UnitId, SeriesTotals>;

// Leaves only the totals of a device, so that no reading is taken to continue its counters.
void forget_raw_values(CounterTotals& totals, const DeviceId& device);

// Everything known about this machine's RDMA devices. It does no I/O and never looks at a clock.
class Node {
 public:
  // Takes up the totals of an earlier run, even after readings have begun.
  void continue_from(CounterTotals earlier);

  // A device that an earlier release knew by its name keeps that identity, if `known_by_name` says so.
  void apply(const Listing& listing, Instant at,
             const std::function<bool(const DeviceEntry&)>& known_by_name = {});
  void apply(Reading reading);
  void apply(const Notice& notice);

  const std::map<DeviceId, Device>& all_devices() const { return devices_; }
  // The watched ones, in natural order of name.
  const std::vector<const Device*>& devices() const { return watched_; }
  const Device* find(const DeviceId& id) const;

  const WorkloadLog& workloads() const { return workloads_; }

  // Whether every first reading is in or overdue.
  bool ready(MonoTime now) const;

  // What the sources said would let them see more.
  const std::set<std::string>& advice() const { return advice_given_; }

  CounterTotals totals() const;
  // Another card's counters continue nothing; only the totals carry over.
  void note_replaced_card(const DeviceId& id, const DeviceEntry& entry, Guid before, Instant at);
  std::optional<WallTime> last_replaced(const DeviceId& id) const;
  void set_carries_rdma(const std::set<UnitId>& ports);
  void forget_departed(WallTime last_seen_before);
  void forget_recent_growth(const UnitId& unit);
  void forget_faults_since(const UnitId& unit, MonoTime start);

  std::vector<Event> take_events() { return std::exchange(events_, {}); }
  // True once after an error counter moved, a counter was reset or a series appeared.
  bool take_errors_changed() { return std::exchange(errors_changed_, false); }

 private:
  void update_entry(Device& device, const DeviceEntry& entry, Instant at);
  void note_source(Device& device, const Reading& reading);
  void apply_info(Device& device, const DeviceInfo& info, Instant at);
  void apply_status(const Device& device, Port& port, const PortStatus& status, Instant at);
  void update_rate(const Device& device, Port& port, Instant at);
  void apply_counters(Device& device, const CounterBlocks& blocks, const Reading& reading);
  void note_changed_modules(Device& device, const Modules& modules, Instant at);
  void note_neighbors(Device& device, const NetworkSettings& settings, Instant at);
  void note_gids(Device& device, const NetworkSettings& settings, Instant at);
  void note_reporters(Device& device, const HealthReporters& reporters, Instant at);
  void note_workloads(const Device& device, const PortUses& uses, Instant at);
  void note_arrival(Device& device, Instant at);
  // node_roles.cpp
  void relate_devices();
  CounterSet resume(const UnitId& unit);
  void index_devices();
  void record(Instant at, EventKind kind, const Device& device, std::optional<PortNumber> port,
              std::string message, bool worrying = false);

  std::map<DeviceId, Device> devices_;
  std::vector<const Device*> watched_;
  struct Departure {
    Instant at;
    DeviceEntry entry;
    Incidents incidents;
  };
  std::map<DeviceId, Departure> departures_;
  std::map<DeviceId, WallTime> replaced_;
  CounterTotals departed_;
  WorkloadLog workloads_;
  std::vector<Event> events_;
  std::set<std::string> advice_given_;
  bool listed_ = false;
  bool errors_changed_ = false;
};

}  // namespace rdmawatch
