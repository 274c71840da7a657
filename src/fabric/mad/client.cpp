#include "rdmawatch/fabric/mad/client.hpp"

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

// The kernel reports a timeout itself; this covers a transport that does not.
constexpr Duration deadline_slack = 100ms;
// Waits are whole milliseconds, so a rate limit must be allowed to catch up a little.
constexpr Duration rate_catch_up = 2ms;
constexpr int administrator_patience = 4;
constexpr Duration first_pause = 5ms;
constexpr unsigned most_redirects = 3;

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
  // Retries go first, so that a dead node is soon known as such.
  std::deque<Addressee>& ready = window_of(agent).ready;
  ready.insert(lane.waiting.front().silences > 0 ? ready.begin() : ready.end(), addressee);
}

void MadClient::fill(Window& window, MonoTime now) {
  while (!window.ready.empty()) {
    const Addressee addressee = window.ready.front();
    Lane& lane = lanes_.at(addressee);
    const bool dropped = lane.silent || giving_up();
    if (!dropped && (window.taken >= window.pace.window() || next_send_ > now)) return;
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

Query MadClient::as_sent(Query query) const {
  if (query.agent == Agent::Subnet) {
    if (query.route.ports.empty()) query.route.port_guid = own_ports().chosen.guid;
    return query;
  }
  if (const auto moved = redirects_.find({query.agent, query.to.lid}); moved != redirects_.end())
    query.to = moved->second;
  // A full member's key reaches all that a limited one's does.
  const PartitionKey full{static_cast<std::uint16_t>(query.to.key.bits | 0x8000)};
  auto own = std::ranges::find(own_partitions, full);
  if (own == own_partitions.end()) own = std::ranges::find(own_partitions, PartitionKey{full.partition()});
  if (own != own_partitions.end())
    query.to.key_index = static_cast<std::uint16_t>(own - own_partitions.begin());
  return query;
}

void MadClient::launch(Addressee addressee, Job job, MonoTime now) {
  if (free_slots_.empty()) free_slots_.push_back(slots_used_++);
  const std::uint32_t place = free_slots_.back();
  free_slots_.pop_back();
  const Duration timeout =
      limits_.timeout * (job.query.agent == Agent::Administrator ? administrator_patience : 1);
  Window& window = window_of(job.query.agent);
  ++window.taken;
  ++traffic_.sent;
  if (limits_.rate_limit > 0)
    next_send_ = std::max(next_send_, now - rate_catch_up) + Duration(1s) / limits_.rate_limit;

  // A new id for each attempt, so that a late reply is never taken for another request's.
  Slot& slot = slots_[place] = {std::move(job), addressee,
                                TransactionId{++sequence_ * std::uint32_t{most_open} + place},
                                window.pace.round(), now + timeout + deadline_slack};
  next_expiry_ = std::min(next_expiry_, slot.deadline);
  const Query query = as_sent(slot.job->query);
  const Status sent = transport_.send(query, encode(query, slot.id, keys), timeout);
  if (!sent) failure_ = sent.error();
}

void MadClient::slow_down(Slot& slot) {
  Pace& pace = window_of(slot.job->query.agent).pace;
  const unsigned before = pace.window();
  if (pace.slow_down(slot.round)) slot.job->window_before = std::max(slot.job->window_before, before);
}

void MadClient::settle(Slot& slot, const Reply& reply) {
  Job& job = *slot.job;
  Lane& lane = lanes_.at(slot.addressee);
  Pace& pace = window_of(job.query.agent).pace;
  if (reply.status == ReplyStatus::Silent) {
    ++traffic_.timeouts;
    // The agent may have moved back.
    redirects_.erase({job.query.agent, job.query.to.lid});
    if (job.need == Need::Optional) return release(slot, &reply);
    slow_down(slot);
    const bool keyed =
        job.need == Need::Keyed || (job.query.agent == Agent::Subnet && keys.management.given());
    if (++job.silences <= (keyed ? std::min(limits_.retries, 1U) : limits_.retries))
      return release(slot, nullptr);
    lane.silent = true;
    pace.restore(job.window_before);
  } else if (reply.busy) {
    const Duration patience = limits_.timeout * (limits_.retries + 1);
    if (!lane.stays_busy && job.waited_while_busy < patience) {
      slow_down(slot);
      const Duration pause = std::min(job.waited_while_busy + first_pause, patience - job.waited_while_busy);
      job.waited_while_busy += pause;
      slot.pausing = true;
      slot.deadline = now() + pause;
      next_expiry_ = std::min(next_expiry_, slot.deadline);
      return;
    }
    lane.stays_busy = true;
    pace.restore(job.window_before);
  } else if (reply.redirect && job.redirects++ < most_redirects) {
    redirects_[{job.query.agent, job.query.to.lid}] = *reply.redirect;
    return release(slot, nullptr);
  } else {
    pace.note_answer();
  }
  release(slot, &reply);
}

void MadClient::release(Slot& slot, const Reply* reply) {
  Job job = *std::exchange(slot.job, std::nullopt);
  const Addressee addressee = slot.addressee;
  --window_of(job.query.agent).taken;
  free_slots_.push_back(static_cast<std::uint32_t>(&slot - slots_.data()));
  Lane& lane = lanes_.at(addressee);
  --lane.open;
  if (reply == nullptr) {
    lane.waiting.push_front(std::move(job));
  } else {
    ++traffic_.settled;
    job.handle(*reply);
  }
  offer(addressee, lane);
  if (lane.waiting.empty() && lane.open == 0 && !lane.silent && !lane.stays_busy) lanes_.erase(addressee);
}

void MadClient::take(const Arrival& arrival) {
  const TransactionId id = transaction_of(arrival.mad);
  Slot& slot = slots_[static_cast<std::uint32_t>(id) % most_open];
  if (!slot.job || slot.id != id || slot.pausing) return;
  if (const auto reply = arrival.returned ? Reply{} : decode(arrival.mad, slot.job->query))
    settle(slot, *reply);
}

void MadClient::expire(MonoTime now) {
  next_expiry_ = MonoTime::max();
  for (Slot& slot : slots_) {
    if (slot.job && (now >= slot.deadline || failure_))
      slot.pausing ? release(slot, nullptr) : settle(slot, {});
    if (slot.job) next_expiry_ = std::min(next_expiry_, slot.deadline);
  }
}

void MadClient::run(std::string_view stage) {
  const std::uint64_t before = traffic_.settled;
  while (traffic_.settled < traffic_.asked) {
    const MonoTime start = now();
    for (Window& window : windows_) fill(window, start);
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
