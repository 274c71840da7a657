#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <list>
#include <unordered_map>

#include "rdmawatch/fabric/mad/transport.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/topology/sweep_result.hpp"

namespace rdmawatch::fabric {

// Whoever is expected to answer. Its requests go out in order, and are dropped once one got no answer.
enum class Addressee : std::uint64_t {};

// Some agents stay silent about an attribute that they lack. Such a request is sent once, and its silence
// proves nothing.
enum class Need { Required, Optional };

// Keeps many requests in flight, on the caller's thread.
class MadClient {
 public:
  using Handler = std::function<void(const Reply&)>;
  static constexpr std::size_t most_open = 256;

  MadClient(Transport& transport, RequestLimits limits, Keys keys = {})
      : transport_(transport), limits_(limits), keys_(keys) {}

  Addressee new_addressee() { return Addressee{++addressees_}; }
  // `handle` is called exactly once, from run(), and may ask more.
  void ask(Addressee addressee, Query query, Handler handle, Need need = Need::Required);
  // Until everything is settled. Once the port has failed or `stop` is set, what is left counts as silent.
  void run(std::string_view stage);
  void rest(Duration span);

  const std::optional<Error>& failure() const { return failure_; }
  bool has_administrator_key() const { return keys_.administrator != Secret{}; }
  const Traffic& traffic() const { return traffic_; }
  MonoTime now() const { return transport_.now(); }

  std::function<void(std::string_view stage, std::uint64_t settled, std::uint64_t asked)> on_progress;
  const std::atomic<bool>* stop = nullptr;

 private:
  struct Job {
    Query query;
    Handler handle;
    Need need = Need::Required;
    unsigned attempts = 0;
  };
  struct Lane {
    std::list<Job> waiting;
    unsigned open = 0;
    bool ready = false;
    bool silent = false;
  };
  struct Window {
    std::deque<Addressee> ready;
    unsigned taken = 0;
  };
  struct Slot {
    std::optional<Job> job;
    Addressee addressee{};
    TransactionId id{};
    std::optional<MonoTime> leaves_window;
    MonoTime deadline;
  };

  Window& window_of(Agent agent) {
    return windows_.at(agent == Agent::Subnet || agent == Agent::Administrator ? 0 : 1);
  }
  bool giving_up() const { return failure_ || (stop != nullptr && *stop); }
  void offer(Addressee addressee, Lane& lane);
  void fill(Window& window, unsigned size, MonoTime now);
  void launch(Addressee addressee, Job job, MonoTime now);
  void take(const Arrival& arrival);
  void expire(MonoTime now);
  void settle(Slot& slot, const Reply& reply);

  Transport& transport_;
  RequestLimits limits_;
  Keys keys_;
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
