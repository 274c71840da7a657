#pragma once

#include <map>
#include <memory>
#include <set>
#include <vector>

#include "rdmawatch/node/sources/hardware.hpp"
#include "rdmawatch/service/node/engine.hpp"

namespace rdmawatch {

struct ReadJob {
  DeviceId device;
  Source source = Source::Inventory;
  std::shared_ptr<SourceReader> reader;
  std::shared_ptr<const ReadRequest> request;
  Instant at;
  bool urgent = false;  // a state that was brought forward, since the link may have dropped

  Sample read() const { return reader->read(*request, at); }
};

// Decides what to read and when, and hands the readings to a NodeEngine. It is told the time and starts
// no thread, so the same schedule runs live and on virtual time.
class Poller {
 public:
  Poller(Hardware& hardware, NodeEngine& engine, Instant now, bool every_detail = false);

  // Lists the devices if that is due, and returns the reads to start. A device has at most one
  // outstanding for each source.
  std::vector<ReadJob> take_due(Instant now);
  void finish(const ReadJob& job, Sample sample, Duration took, Instant now);
  // Records a failure for every read that has not returned; they stay outstanding.
  void fail_outstanding(const Error& error, Instant now);
  MonoTime next_due() const;
  std::size_t outstanding() const { return outstanding_.size(); }

  // Brings reads forward, as when the kernel reports a change.
  void list_now() { next_listing_ = MonoTime::min(); }
  void read_now(const DeviceId& device, Source source);
  // Takes up the NodeEngine's new config.
  void reconfigure();

 private:
  using SlotKey = std::pair<DeviceId, Source>;
  struct Slot {
    std::shared_ptr<SourceReader> reader;
    MonoTime due = MonoTime::max();  // the maximum while being read
    bool again = false;              // wanted once more as soon as the present read returns
    Duration last_took{};
    bool lacked = false;  // the last reading found that the device has no such source
  };
  struct PolledDevice {
    // Replaced, never changed: reads under way share it.
    std::shared_ptr<const ReadRequest> request;
    bool inventoried = false;
    MonoTime due = MonoTime::max();  // the earliest of its slots'
    double phase = 0;                // where in each interval its reads fall, from 0 to 1
    PerSource<Slot> slots;

    void schedule(Source source, MonoTime time);
    ReadRequest& change_request();
  };

  void list(Instant now);
  void follow_devices();
  void assign_netdevs();
  void follow_inventory(const Device& known, PolledDevice& device);
  void reopen(const DeviceId& id, Source source);

  MonoTime next_on_grid(MonoTime now, Duration interval, double phase) const;
  Duration next_interval(const ReadJob& job, Slot& slot, Duration took) const;

  Hardware& hardware_;
  NodeEngine& engine_;
  std::shared_ptr<const ReadOptions> options_;
  std::map<DeviceId, PolledDevice> devices_;

  std::set<SlotKey> outstanding_;  // outlives a device that is removed while a read hangs
  MonoTime origin_;
  MonoTime next_listing_;

  bool listing_failed_ = false;
  bool netdevs_changed_ = false;
};

// Runs the schedule on virtual time, reading on this thread, until `end`.
void fast_forward(Poller& poller, NodeEngine& engine, Instant start, MonoTime end);

}  // namespace rdmawatch
