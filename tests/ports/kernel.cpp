#include "kernel.hpp"

#include <endian.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "journal.hpp"

namespace ports {
namespace {

constexpr double never = 1e18;

}  // namespace

int Kernel::open(const std::string& device) {
  if (const auto error = device_settings(device).integer("open_error")) return -static_cast<int>(error);
  // Only its number is used.
  const int descriptor = eventfd(0, EFD_CLOEXEC);
  if (descriptor < 0) return -errno;
  ports_[descriptor] = {device};
  return descriptor;
}

void Kernel::close(int descriptor) {
  // ibsim's library can hang at exit if an answer is still on its way.
  Simulator& simulator = subnet_.simulator();
  for (const double end = now() + 0.2; !simulator.idle() && now() < end; simulator.collect())
    simulator.wait(0.01);
  std::erase_if(timers_, [&](const auto& timer) {
    Exchange& exchange = *timer.second;
    if (exchange.descriptor != descriptor) return false;
    exchange.timer.reset();
    simulator.forget(exchange.ticket);
    count(exchange, false);
    return true;
  });
  for (const auto& exchange : ports_.at(descriptor).inbox) count(*exchange, false);
  ports_.erase(descriptor);
  ::close(descriptor);
}

int Kernel::add_agent(int descriptor, unsigned management_class) {
  Port& port = ports_.at(descriptor);
  if (device_settings(port.device).has(is_smp(management_class) ? "refuses_smps" : "refuses_gmps"))
    return -EPROTONOSUPPORT;
  port.agents.push_back(management_class);
  return static_cast<int>(port.agents.size() - 1);
}

int Kernel::send(int descriptor, int agent, const ib_user_mad& packet, View mad, int timeout_ms,
                 int retries) {
  const Port& port = ports_.at(descriptor);
  if (static_cast<std::size_t>(agent) >= port.agents.size() || mad.size() < 24 ||
      is_smp(port.agents[agent]) != is_smp(number(mad, header::management_class)))
    return -EINVAL;
  const auto exchange = std::make_shared<Exchange>();
  exchange->mad.assign(mad.begin(), mad.end());
  exchange->mad.resize(mad_size);
  exchange->device = port.device;
  exchange->lid = be16toh(packet.addr.lid);
  exchange->queue_pair = be32toh(packet.addr.qpn);
  exchange->queue_key = be32toh(packet.addr.qkey);
  exchange->service_level = packet.addr.sl;
  exchange->p_key_index = packet.addr.pkey_index;
  exchange->descriptor = descriptor;
  exchange->agent = agent;
  exchange->retries = retries;
  exchange->address = packet.addr;
  exchange->timeout = timeout_ms < 0 ? never : timeout_ms / 1000.0;
  attempt(exchange);
  return 0;
}

void Kernel::attempt(const std::shared_ptr<Exchange>& exchange) {
  count(*exchange, false);
  Fate fate = subnet_.judge(*exchange, in_vl15_ >= scenario::whole().integer("vl15_capacity", UINT64_MAX));
  const double deadline = now() + exchange->timeout;
  if (exchange->timeout > 0 && fate.not_before > deadline) fate.outcome = Outcome::Late;
  count(*exchange, true);
  occupy_vl15(*exchange, exchange->smp() && !is_dropped(fate.outcome));
  record(*exchange, fate.outcome,
         {open_smps_, open_by_node_and_class_[{exchange->target.node, exchange->management_class()}]});
  schedule(exchange, deadline);
  if (is_dropped(fate.outcome) || fate.outcome == Outcome::Late) return;

  const auto answered = [this, exchange, fate](std::optional<Bytes> answer) {
    if (!exchange->timer) return;
    // What ibsim cannot deliver fails at once, as it does without this library.
    exchange->retries = 0;
    exchange->answer = std::move(answer);
    schedule(exchange, std::max(now(), fate.not_before));
  };
  const auto transfer_began = [this, exchange] {
    if (exchange->timer) schedule(exchange, never);
  };
  exchange->ticket = subnet_.deliver(exchange, fate, {answered, transfer_began});
}

void Kernel::schedule(const std::shared_ptr<Exchange>& exchange, double time) {
  if (exchange->timer) timers_.erase(*exchange->timer);
  exchange->timer = timers_.emplace(time, exchange);
}

void Kernel::count(Exchange& exchange, bool open) {
  if (std::exchange(exchange.counted, open) == open) return;
  const int step = open ? 1 : -1;
  open_by_node_and_class_[{exchange.target.node, exchange.management_class()}] += step;
  if (exchange.smp()) open_smps_ += step;
  if (!open) occupy_vl15(exchange, false);
}

void Kernel::occupy_vl15(Exchange& exchange, bool occupies) {
  if (std::exchange(exchange.in_vl15, occupies) != occupies) in_vl15_ += occupies ? 1 : -1;
}

double Kernel::advance() {
  subnet_.simulator().collect();
  while (!timers_.empty() && timers_.begin()->first <= now()) {
    const auto exchange = std::move(timers_.extract(timers_.begin()).mapped());
    exchange->timer.reset();
    subnet_.simulator().forget(exchange->ticket);
    if (exchange->timeout == 0) {
      count(*exchange, false);  // the sender expects no answer
    } else if (exchange->retries-- > 0) {
      scenario::refresh();
      attempt(exchange);
    } else {
      ports_.at(exchange->descriptor).inbox.push_back(exchange);
    }
  }
  return timers_.empty() ? never : timers_.begin()->first;
}

int Kernel::receive(int descriptor, ib_user_mad& packet, int& length) {
  auto& inbox = ports_.at(descriptor).inbox;
  if (inbox.empty()) return -EAGAIN;
  const auto exchange = inbox.front();
  // A timeout gives back the request's header and no more.
  const Span mad = exchange->answer ? Span(*exchange->answer) : Span(exchange->mad).first(24);
  put(mad, header::agent, exchange->agent + 1);
  put(mad, header::transaction, get(exchange->mad, header::transaction));

  packet.agent_id = exchange->agent;
  packet.status = exchange->answer ? 0 : ETIMEDOUT;
  packet.length = static_cast<std::uint32_t>(sizeof packet + mad.size());
  packet.addr = exchange->address;
  const std::size_t room = std::exchange(length, static_cast<int>(mad.size()));
  std::memcpy(umad_get_mad(&packet), mad.data(), std::min(room, mad.size()));
  if (room < mad.size()) return -ENOSPC;
  inbox.pop_front();
  count(*exchange, false);
  return exchange->agent;
}

}  // namespace ports
