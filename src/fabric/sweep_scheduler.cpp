#include "rdmawatch/fabric/sweep_scheduler.hpp"

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

constexpr Duration master_interval = 2s;
constexpr int rest_per_discovery = 3;
// A master that never calms must not keep us from looking.
constexpr Duration longest_wait_for_calm = 30s;

}  // namespace

void SweepScheduler::reconfigure(Settings settings, SiteFiles files) {
  if (settings.port != settings_.port) close();
  settings_ = std::move(settings);
  files_ = std::move(files);
  stale_ = true;
  next_sweep_ = rested_ = {};
}

// Traps would need a Set to subscribe to, and the master clears a switch's change flag at once. But its
// activity count rises with each request that it sends: by one or two for each switch while it only polls,
// and by at least one for each port when something has changed.
bool SweepScheduler::watch_master(MadClient& client) {
  const Duration unwatched = client.now() - std::exchange(managers_read_, client.now());
  const std::vector<Manager> before = std::exchange(managers_, read_managers(client, snapshot_->subnet));
  const Manager* old_master = master_among(before);
  const Manager* master = master_among(managers_);
  if (old_master == nullptr || master == nullptr || old_master->at != master->at) {
    stale_ |= old_master != nullptr || master != nullptr;
    return false;
  }
  const auto switches = std::ranges::count_if(snapshot_->subnet.nodes, &SubnetNode::is_switch);
  const bool reconfiguring = master->activity - old_master->activity >
                             (4 * switches + 4) * std::max<Duration::rep>(1, unwatched / master_interval);
  stale_ |= reconfiguring;
  return reconfiguring;
}

Status SweepScheduler::do_what_is_due(MadClient& client, SweepResult& round) {
  const bool wait_for_calm =
      snapshot_ && watch_master(client) && client.now() < rested_ + longest_wait_for_calm;
  // Without a master nothing announces the return of one, so each sweep looks.
  stale_ |= snapshot_ && !snapshot_->has_master() && client.now() >= next_sweep_;
  const MonoTime start = client.now();
  if (!snapshot_ || ((stale_ || start >= discovered_ + settings_.discovery_interval) && start >= rested_ &&
                     !wait_for_calm)) {
    auto snapshot = take_snapshot(client, files_.names);
    if (!snapshot) return snapshot.error();
    snapshot_ = std::make_shared<SubnetSnapshot>(std::move(*snapshot));
    managers_ = snapshot_->managers;
    sweeper_.forget();
    stale_ = false;
    discovered_ = managers_read_ = start;
    round.discovery_took = client.now() - start;
    rested_ = client.now() + rest_per_discovery * *round.discovery_took;
  }

  if (const MonoTime now = client.now(); round.discovery_took || now >= next_sweep_) {
    round.snapshot = snapshot_;
    round.counters = sweeper_.sweep(client, snapshot_->subnet, snapshot_->subnet.linked_ends);
    round.sweep_took = client.now() - now;
    // At a fixed rate, so that rate() is not distorted.
    if (next_sweep_ <= now)
      next_sweep_ =
          (now - next_sweep_ < settings_.sweep_interval ? next_sweep_ : now) + settings_.sweep_interval;
  }
  return client.failure() ? Status(*client.failure()) : Done{};
}

SweepResult SweepScheduler::round(MonoTime now, bool look_again) {
  stale_ |= look_again;
  SweepResult round{.next_due = now + std::min(settings_.sweep_interval, master_interval)};
  if (!transport_) {
    auto opened = open_(settings_);
    if (!opened) return {.failure = opened.error(), .next_due = round.next_due};
    transport_ = std::move(*opened);
  }
  MadClient client(*transport_, settings_.limits, files_.keys);
  client.stop = &stop;
  const Status outcome = do_what_is_due(client, round);
  round.traffic = client.traffic();
  if (outcome) {
    // While links are still training at boot, the port that was picked may be the one without a cable.
    if (!settings_.port && snapshot_->subnet.linked_ends.empty()) close();
    round.next_due = std::min(round.next_due, next_sweep_);
    return round;
  }
  // The adapter may have been reset, and then only opening it again helps.
  if (client.failure()) close();
  snapshot_.reset();
  return {.failure = outcome.error(), .traffic = round.traffic, .next_due = round.next_due};
}

}  // namespace rdmawatch::fabric
