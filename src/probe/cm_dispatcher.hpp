#pragma once

#include <sys/stat.h>

#include <map>
#include <mutex>
#include <set>

#include "queues.hpp"
#include "rdmawatch/base/time.hpp"

namespace rdmawatch::probe {

// An event of the connection manager, copied so that its id may be destroyed while it is handled.
struct CmEvent {
  rdma_cm_event_type type{};
  rdma_cm_id* id = nullptr;
  std::vector<std::uint8_t> private_data;
};

// Both ends ask for the same: no RDMA reads, and as many retries as there can be.
rdma_conn_param connection_parameters(const Message& greeting);
// 67 ms instead of the subnet's default of a second or more, so that a loss makes a tail and not a gap.
void shorten_ack_timeout(rdma_cm_id& id);

class CmDispatcher;

// A listener, or one end of a connection.
class CmEndpoint {
 public:
  explicit CmEndpoint(CmDispatcher& dispatcher);
  CmEndpoint(const CmEndpoint&) = delete;
  CmEndpoint& operator=(const CmEndpoint&) = delete;
  virtual ~CmEndpoint();

  virtual void on_event(const CmEvent& event) = 0;
  virtual void on_ping(Service /*service*/, Sequence /*ping*/) {}
  // Lets go of the device.
  void hang_up(std::string why);

  CmId id;
  std::unique_ptr<Queues> queues;
  std::string failure;

 protected:
  Status open();

  CmDispatcher& dispatcher_;
};

// Waits for whatever its endpoints expect, on one thread.
class CmDispatcher {
 public:
  static Result<std::unique_ptr<CmDispatcher>> open();
  // Sleeps until something happens, `until` passes or `interrupt` becomes readable.
  void wait(MonoTime until, int interrupt = -1);
  // Handles what is there without sleeping, for a measurement that may spin.
  void poll_queues();
  // Notes that the library has opened this device.
  static void remember(ibv_context& device);

 private:
  friend class CmEndpoint;
  struct OpenDevice {
    std::string sysfs_path;
    ino_t sysfs_inode;
    int command_descriptor;
    int event_descriptor;
    ino_t command_inode;
  };

  static void drain(CmEndpoint& endpoint, bool arm);
  void take_events();
  void release_removed_devices();

  Owned<rdma_event_channel, rdma_destroy_event_channel> channel_;
  std::set<CmEndpoint*> endpoints_;
  // The library keeps them open for the whole process, so they outlive a dispatcher.
  static inline std::map<ibv_context*, OpenDevice> opened_;
  static inline std::mutex opened_mutex_;
  MonoTime next_look_;
};

}  // namespace rdmawatch::probe
