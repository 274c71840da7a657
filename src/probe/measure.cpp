#include "rdmawatch/probe/measure.hpp"

#include <sched.h>

#include <algorithm>
#include <deque>

#include "caller.hpp"
#include "responder.hpp"

namespace rdmawatch::probe {
namespace {

constexpr Duration connect_patience = 10s;
constexpr Duration longest_hosted_test = 1h;

class Stopwatch final : public Caller {
 public:
  using Caller::Caller;
  void on_ping(Service /*service*/, Sequence ping) override {
    if (ping == awaited) answered = Instant::now().mono;
  }

  Sequence awaited{};
  std::optional<MonoTime> answered;
};

Status connect_now(CmDispatcher& dispatcher, Caller& caller) {
  const MonoTime deadline = Instant::now().mono + connect_patience;
  for (caller.dial(); caller.id && !caller.connected(); dispatcher.wait(deadline)) {
    if (Instant::now().mono >= deadline) caller.hang_up("the peer does not answer");
  }
  return caller.connected() ? Status(Done{})
                            : Error{"cannot reach " + caller.peer.address.text() + ": " + caller.failure};
}

// Yielding costs little on a free core, and on a busy one lets a software device do its work.
void spin(CmDispatcher& dispatcher) {
  dispatcher.poll_queues();
  sched_yield();
}

}  // namespace

Result<PathReport> measure_latency(const Call& call, const std::vector<Service>& services, unsigned count,
                                   Duration timeout) {
  constexpr unsigned most_losses_in_a_row = 10;
  const auto dispatcher = CmDispatcher::open();
  if (!dispatcher) return dispatcher.error();
  Stopwatch caller(**dispatcher, call.peer, call.port, {}, call.dscp);
  if (const Status connected = connect_now(**dispatcher, caller); !connected) return connected.error();

  PathReport report{call.peer.address.text(), "", caller.device, caller.device_port};
  std::uint64_t sequence = 0;
  for (const Service service : services) {
    ProbeTally& tally = report.tallies[service];
    for (unsigned losses = 0; tally.sent < count && losses < most_losses_in_a_row && caller.connected() &&
                              caller.queues->offers(service);) {
      caller.awaited = Sequence{++sequence};
      caller.answered.reset();
      ++tally.sent;
      const MonoTime start = Instant::now().mono;
      caller.queues->send(service, caller.awaited);
      while (!caller.answered && caller.connected() && Instant::now().mono - start < timeout)
        spin(**dispatcher);
      losses = caller.answered ? 0 : losses + 1;
      if (caller.answered) tally.round_trips.push_back(*caller.answered - start);
      if (!caller.answered) (*dispatcher)->wait({});
    }
    tally.lost = tally.sent - tally.round_trips.size();
  }
  report.failure = caller.failure;
  return report;
}

Result<Transfer> measure_bandwidth(const Call& call, unsigned queue_pairs, std::uint32_t message_bytes,
                                   Duration duration) {
  const auto dispatcher = CmDispatcher::open();
  if (!dispatcher) return dispatcher.error();
  std::deque<Caller> callers;
  while (callers.size() < queue_pairs) {
    callers.emplace_back(**dispatcher, call.peer, call.port, Greeting{Purpose::Bandwidth, message_bytes},
                         call.dscp);
    if (const Status connected = connect_now(**dispatcher, callers.back()); !connected)
      return connected.error();
  }

  const MonoTime start = Instant::now().mono;
  Transfer transfer{callers[0].device, callers[0].device_port.value_or(PortNumber{})};
  const auto broken = [&] { return std::ranges::find(callers, false, &Caller::connected); };
  for (; transfer.took < duration && broken() == callers.end(); transfer.took = Instant::now().mono - start) {
    for (Caller& caller : callers) caller.queues->send_bulk();
    spin(**dispatcher);
  }
  if (broken() != callers.end()) return Error{"the connection broke: " + broken()->failure};
  for (const Caller& caller : callers) transfer.bytes.push_back(caller.queues->bytes_sent);
  return transfer;
}

Result<ResponderTotals> host_test(Purpose purpose, CmPort port, const std::vector<Network>& allowed,
                                  Duration patience, const std::function<void()>& on_listening) {
  const auto dispatcher = CmDispatcher::open();
  if (!dispatcher) return dispatcher.error();
  Responder responder(**dispatcher, {port, purpose, most_queue_pairs, allowed});
  if (const Status listening = responder.listen(); !listening) return listening.error();
  on_listening();

  const MonoTime deadline = Instant::now().mono + patience;
  while (responder.served == 0 && responder.accept_failure.empty() && responder.id &&
         Instant::now().mono < deadline)
    (*dispatcher)->wait(deadline);
  if (!responder.accept_failure.empty()) return Error{responder.accept_failure};
  if (responder.served == 0 && !responder.id) return Error{"the listener failed: " + responder.failure};
  if (responder.served == 0)
    return Error{"no allowed caller came within " + format_duration(patience) +
                 "; refused: " + std::to_string(responder.refused)};
  const MonoTime end = Instant::now().mono +
                       (purpose == Purpose::Bandwidth ? 2 * longest_bandwidth_test : longest_hosted_test);
  for (MonoTime now = Instant::now().mono; responder.connections() > 0 && now < end;
       now = Instant::now().mono) {
    for (const MonoTime pause = now + 20ms; Instant::now().mono < pause;) spin(**dispatcher);
    (*dispatcher)->wait({});
    responder.tidy(now);
  }
  return ResponderTotals{responder.served, responder.refused};
}

}  // namespace rdmawatch::probe
