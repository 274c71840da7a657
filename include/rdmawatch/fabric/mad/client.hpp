#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <unordered_map>

#include "rdmawatch/fabric/mad/pace.hpp"
#include "rdmawatch/fabric/mad/transport.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/topology/sweep_result.hpp"

namespace rdmawatch::fabric {

// Whoever is expected to answer. Its requests go out in order, and are dropped once one got no answer.
enum class Addressee : std::uint64_t {};

enum class Need {
  Required,
  // Its key may be wrong, so it is sent at most twice. So is all that carries an M_Key.
  Keyed,
  // Some agents stay silent about an attribute that they lack. It is sent once, and silence proves nothing.
  Optional,
};

// Keeps many requests in flight, on the caller's thread.
class MadClient {
 public:
  using Handler = std::function<void(const Reply&)>;

  MadClient(Transport& transport, RequestLimits limits, Keys given = {})
      : keys(std::move(given)),
        transport_(transport),
        limits_(limits),
        windows_{{{Pace(limits.smp_window)}, {Pace(limits.window)}}} {}

  Addressee new_addressee() { return Addressee{++addressees_}; }
  // `handle` is called exactly once, from run(), and may ask more.
  void ask(Addressee addressee, Query query, Handler handle, Need need = Need::Required);
  // Until everything is settled. Once the port has failed or `stop` is set, what is left counts as silent.
  void run(std::string_view stage);
  void rest(Duration span);

  const std::optional<Error>& failure() const { return failure_; }
  bool giving_up() const { return failure_ || (stop != nullptr && *stop); }
  const OwnPorts& own_ports() const { return transport_.own_ports(); }
  const Traffic& traffic() const { return traffic_; }
  // Starts the count anew; not while requests are open.
  Traffic take_traffic() { return std::exchange(traffic_, {}); }
  MonoTime now() const { return transport_.now(); }

  std::function<void(std::string_view stage, std::uint64_t settled, std::uint64_t asked)> on_progress;
  const std::atomic<bool>* stop = nullptr;
  Keys keys;
  FailedKeys failed_keys;
  std::vector<PartitionKey> own_partitions;  // this port's table, by index

 private:
  static constexpr std::size_t most_open = std::size_t{2} * widest_window;

  struct Job {
    Query query;
    Handler handle;
    Need need = Need::Required;
    unsigned silences = 0;
    unsigned redirects = 0;
    Duration waited_while_busy{};
    unsigned window_before = 0;  // it slowed the pace
  };
  struct Lane {
    std::list<Job> waiting;
    unsigned open = 0;
    bool ready = false;
    bool silent = false;
    bool stays_busy = false;
  };
  struct Window {
    Pace pace;
    std::deque<Addressee> ready{};
    unsigned taken = 0;
  };
  struct Slot {
    std::optional<Job> job;
    Addressee addressee{};
    TransactionId id{};
    Pace::Round round{};
    MonoTime deadline;
    bool pausing = false;  // after BUSY; it keeps its place in the window
  };

  Window& window_of(Agent agent) {
    return windows_.at(agent == Agent::Subnet || agent == Agent::Administrator ? 0 : 1);
  }
  void offer(Addressee addressee, Lane& lane);
  void fill(Window& window, MonoTime now);
  void launch(Addressee addressee, Job job, MonoTime now);
  void take(const Arrival& arrival);
  void expire(MonoTime now);
  Query as_sent(Query query) const;
  void slow_down(Slot& slot);
  void settle(Slot& slot, const Reply& reply);
  // Without a reply, the request is sent again.
  void release(Slot& slot, const Reply* reply);

  Transport& transport_;
  RequestLimits limits_;
  std::map<std::pair<Agent, Lid>, Delivery> redirects_;
  std::unordered_map<Addressee, Lane> lanes_;
  std::array<Window, 2> windows_;
  std::vector<Slot> slots_{most_open};
  std::vector<std::uint32_t> free_slots_;
  std::uint32_t slots_used_ = 0;
  std::uint32_t sequence_ = 0;
  std::uint64_t addressees_ = 0;
  MonoTime next_send_;
  MonoTime next_expiry_ = MonoTime::max();
  Traffic traffic_;
  std::optional<Error> failure_;
};

}  // namespace rdmawatch::fabric
