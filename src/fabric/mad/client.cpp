#include "rdmawatch/fabric/mad/client.hpp"

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

// By then a request is in no switch's buffer any more, so it need not hold others back.
constexpr Duration time_in_window = 50ms;
// The kernel reports a timeout itself; this covers a transport that does not.
constexpr Duration deadline_slack = 100ms;
// Waits are whole milliseconds, so a rate limit must be allowed to catch up a little.
constexpr Duration rate_catch_up = 2ms;
constexpr int administrator_patience = 4;

}  // namespace

void MadClient::ask(Addressee addressee, Query query, Handler handle, Need need) {
  ++traffic_.asked;
  Lane& lane = lanes_[addressee];
  lane.waiting.push_back({std::move(query), std::move(handle), need});
  offer(addressee, lane);
}

void MadClient::offer(Addressee addressee, Lane& lane) {
  if (lane.ready || lane.waiting.empty()) return;
  const Agent agent = lane.waiting.front().query.agent;
  if (lane.open >= (agent == Agent::Administrator ? limits_.smp_window : 1)) return;
  lane.ready = true;
  window_of(agent).ready.push_back(addressee);
}

void MadClient::fill(Window& window, unsigned size, MonoTime now) {
  while (!window.ready.empty()) {
    const Addressee addressee = window.ready.front();
    Lane& lane = lanes_.at(addressee);
    const bool dropped = lane.silent || giving_up();
    if (!dropped &&
        (window.taken >= size || (free_slots_.empty() && slots_used_ == most_open) || next_send_ > now))
      return;
    window.ready.pop_front();
    lane.ready = false;
    Job job = std::move(lane.waiting.front());
    lane.waiting.pop_front();
    if (dropped) {
      ++traffic_.settled;
      job.handle({});
    } else {
      ++lane.open;
      launch(addressee, std::move(job), now);
    }
    offer(addressee, lane);
  }
}

void MadClient::launch(Addressee addressee, Job job, MonoTime now) {
  if (free_slots_.empty()) free_slots_.push_back(slots_used_++);
  const std::uint32_t place = free_slots_.back();
  free_slots_.pop_back();
  const Duration timeout =
      limits_.timeout * (job.query.agent == Agent::Administrator ? administrator_patience : 1);
  ++job.attempts;
  ++window_of(job.query.agent).taken;
  ++traffic_.sent;
  if (limits_.rate_limit > 0)
    next_send_ = std::max(next_send_, now - rate_catch_up) + Duration(1s) / limits_.rate_limit;

  // A new id for each attempt, so that a late reply is never taken for another request's.
  Slot& slot = slots_[place] = {std::move(job), addressee,
                                TransactionId{++sequence_ * std::uint32_t{most_open} + place},
                                now + time_in_window, now + timeout + deadline_slack};
  next_expiry_ = std::min(next_expiry_, *slot.leaves_window);
  const Status sent = transport_.send(slot.job->query, encode(slot.job->query, slot.id, keys_), timeout);
  if (!sent) failure_ = sent.error();
}

void MadClient::settle(Slot& slot, const Reply& reply) {
  Job job = *std::exchange(slot.job, std::nullopt);
  const Addressee addressee = slot.addressee;
  if (slot.leaves_window) --window_of(job.query.agent).taken;
  free_slots_.push_back(static_cast<std::uint32_t>(&slot - slots_.data()));
  Lane& lane = lanes_.at(addressee);
  --lane.open;

  const bool silent = reply.status == ReplyStatus::Silent;
  if (silent) ++traffic_.timeouts;
  if ((silent || reply.busy) && job.need == Need::Required && job.attempts <= limits_.retries) {
    lane.waiting.push_front(std::move(job));
  } else {
    lane.silent |= silent && job.need == Need::Required;
    ++traffic_.settled;
    job.handle(reply);
  }
  offer(addressee, lane);
  if (lane.waiting.empty() && lane.open == 0 && !lane.silent) lanes_.erase(addressee);
}

void MadClient::take(const Arrival& arrival) {
  const TransactionId id = transaction_of(arrival.mad);
  Slot& slot = slots_[static_cast<std::uint32_t>(id) % most_open];
  if (!slot.job || slot.id != id) return;
  if (const auto reply = arrival.returned ? Reply{} : decode(arrival.mad, slot.job->query))
    settle(slot, *reply);
}

void MadClient::expire(MonoTime now) {
  next_expiry_ = MonoTime::max();
  for (Slot& slot : slots_) {
    if (slot.job && slot.leaves_window && now >= *slot.leaves_window) {
      slot.leaves_window.reset();
      --window_of(slot.job->query.agent).taken;
    }
    if (slot.job && (now >= slot.deadline || failure_)) settle(slot, {});
    if (slot.job) next_expiry_ = std::min(next_expiry_, slot.leaves_window.value_or(slot.deadline));
  }
}

void MadClient::run(std::string_view stage) {
  const std::uint64_t before = traffic_.settled;
  while (traffic_.settled < traffic_.asked) {
    const MonoTime start = now();
    fill(windows_[0], limits_.smp_window, start);
    fill(windows_[1], limits_.window, start);
    if (on_progress) on_progress(stage, traffic_.settled - before, traffic_.asked - before);
    const bool in_flight = free_slots_.size() < slots_used_;
    if (!failure_ && (in_flight || next_send_ > start)) {
      const MonoTime until = next_send_ > start ? std::min(next_send_, next_expiry_) : next_expiry_;
      const auto arrival = transport_.receive(until - start);
      if (!arrival) failure_ = arrival.error();
      if (arrival && *arrival) take(**arrival);
    }
    if (const MonoTime end = now(); end >= next_expiry_ || failure_) expire(end);
  }
  lanes_.clear();
}

void MadClient::rest(Duration span) {
  for (const MonoTime end = now() + span; now() < end && !giving_up();) {
    if (const auto stray = transport_.receive(end - now()); !stray) failure_ = stray.error();
  }
}

}  // namespace rdmawatch::fabric
