#include "rdmawatch/fabric/sweep_scheduler.hpp"

#include <algorithm>

#include "rdmawatch/fabric/doubts.hpp"
#include "rdmawatch/fabric/mad/node_tables.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr int rest_per_survey = 3;

std::set<End> masters_among(const std::vector<Manager>& managers) {
  std::set<End> ends;
  for (const Manager& manager : managers) {
    if (manager.state == ManagerState::Master) ends.insert(manager.at);
  }
  return ends;
}

}  // namespace

void SweepScheduler::close() {
  client_.reset();
  transport_.reset();
}

void SweepScheduler::reconfigure(Settings settings, SiteFiles files) {
  client_.reset();
  if (settings.port != settings_.port) {
    close();
    snapshot_.reset();
  }
  if (settings.manager_patience != settings_.manager_patience)
    managers_ = ManagerWatch(settings.manager_patience);
  settings_ = std::move(settings);
  files_ = std::move(files);
  phy_.reset();
  want_survey(Spacing::None);
  next_sweep_ = rested_ = {};
}

Status SweepScheduler::open() {
  if (!transport_) {
    auto opened = open_(settings_);
    if (!opened) return opened.error();
    transport_ = std::move(*opened);
  }
  if (!client_) client_.emplace(*transport_, settings_.limits, files_.keys).stop = &stop;
  // The subnet manager rewrites its files of keys when nodes join.
  if (reread_changed_keys(settings_, files_)) client_->keys = files_.keys;
  return Done{};
}

void SweepScheduler::doubt(const Doubts& ports) {
  if (!doubts_) doubts_.emplace();
  doubts_->insert(ports.begin(), ports.end());
}

void SweepScheduler::note_changes(const Doubts& ports) {
  if (ports.empty()) return;
  doubt(ports);
  activity_.note_link_change(client_->now());
  const Subnet& subnet = snapshot_->subnet;
  for (const PortId port : ports) {
    // Even if the cable is back, the master has routed twice.
    const End end = *subnet.find(port);
    if (subnet[end].peer && subnet[end.node].is_switch() && subnet[subnet[end].peer->node].is_switch())
      want_survey(Spacing::Precaution);
  }
}

void SweepScheduler::watch_master() {
  const Subnet& subnet = snapshot_->subnet;
  const std::vector<Manager> managers = managers_.read(*client_, subnet);
  if (const Doubts changed = managers_.take_changed(); !changed.empty()) doubt(changed);
  if (masters_among(managers) != masters_among(snapshot_->managers)) {
    Doubts ports{id_of(subnet, subnet.local)};
    for (const Manager& manager : snapshot_->managers) ports.insert(id_of(subnet, manager.at));
    // It may only be the way there that is gone, so what is known of its work stays.
    return doubt(ports);
  }
  activity_.take(master_among(managers), std::ranges::count_if(subnet.nodes, &SubnetNode::is_switch),
                 rest_per_survey * survey_took_, client_->now());
  if (client_->now() >= links_rested_ && activity_.take_burst(client_->now())) {
    const MonoTime start = client_->now();
    const Doubts differing = differing_from_administrator(*client_, *snapshot_);
    for (const PortId port : differing) client_->failed_keys.allow_once_more(port);
    note_changes(differing);
    links_rested_ = client_->now() + rest_per_survey * (client_->now() - start);
  }
}

void SweepScheduler::look_before_sweeping() {
  const Subnet& subnet = snapshot_->subnet;
  if (subnet.in_service(subnet.local) &&
      read_own_partitions(*client_, subnet[subnet.local.node].partition_capacity)) {
    // No key may be sent before it is known whom it reaches.
    snapshot_.reset();
    return;
  }
  if (const auto unsettled = unsettled_in(*client_, *snapshot_, sweeps_)) doubt(*unsettled);
  if (std::ranges::any_of(subnet.nodes,
                          [](const SubnetNode& node) { return node.is_switch() && !node.forwarding; }))
    want_survey(Spacing::Precaution);
}

bool SweepScheduler::survey_is_due() const {
  const MonoTime now = transport_->now();
  if (!snapshot_) return true;
  if (now < rested_ || activity_.at_work(now)) return false;
  if (now >= surveyed_ + settings_.discovery_interval) return true;
  return wanted_survey_ &&
         (!surveyed_for_event_ ||
          now >= *surveyed_for_event_ + static_cast<int>(*wanted_survey_) * settings_.sweep_interval);
}

Status SweepScheduler::survey(SweepResult& round) {
  const MonoTime start = client_->now();
  if (start >= keys_allowed_ + settings_.discovery_interval) {
    client_->failed_keys.allow_those_that_worked();
    keys_allowed_ = start;
  }
  auto snapshot = take_snapshot(*client_, files_.names, managers_);
  if (!snapshot) return snapshot.error();
  const auto earlier = std::exchange(snapshot_, std::make_shared<SubnetSnapshot>(std::move(*snapshot)));
  counters_ = earlier ? std::make_shared<std::vector<PortCounters>>(
                            realigned(earlier->subnet, *counters_, snapshot_->subnet))
                      : nullptr;
  sweeper_.forget();
  doubts_.reset();
  if (std::exchange(wanted_survey_, std::nullopt) > Spacing::None) surveyed_for_event_ = start;
  may_look_again_at_once_ = !std::exchange(wants_second_look_, false);
  // What the master did before this is all in it.
  activity_ = {};
  const Subnet& subnet = snapshot_->subnet;
  activity_.take(master_among(snapshot_->managers), subnet.nodes.size(), {}, start);
  surveyed_ = start;
  round.discovery_took = survey_took_ = client_->now() - start;
  rested_ = client_->now() + rest_per_survey * survey_took_;
  return Done{};
}

Status SweepScheduler::refresh(SweepResult& round) {
  auto snapshot =
      refresh_snapshot(*client_, files_.names, managers_, *snapshot_, *std::exchange(doubts_, std::nullopt));
  if (!snapshot) return snapshot.error();
  const auto earlier = std::exchange(snapshot_, std::make_shared<SubnetSnapshot>(std::move(*snapshot)));
  const Subnet& subnet = snapshot_->subnet;
  const Manager* master = master_among(snapshot_->managers);
  const Manager* old_master = master_among(earlier->managers);
  if (snapshot_->tables_outdated ||
      (master != nullptr && (old_master == nullptr || old_master->guid != master->guid)))
    want_survey(Spacing::Pressing);
  if (subnet.linked_ends.size() != earlier->subnet.linked_ends.size())
    activity_.note_link_change(client_->now());

  counters_ = std::make_shared<std::vector<PortCounters>>(
      sweeper_.carry_over(*client_, earlier->subnet, *counters_, subnet));
  round.snapshot = snapshot_;
  round.counters = counters_;
  round.refreshed = true;
  may_look_again_at_once_ = false;
  return Done{};
}

void SweepScheduler::sweep(SweepResult& round) {
  const MonoTime start = client_->now();
  const Subnet& subnet = snapshot_->subnet;
  const auto before = std::exchange(counters_, std::make_shared<std::vector<PortCounters>>(
                                                   sweeper_.sweep(*client_, subnet, subnet.linked_ends)));
  ++sweeps_;
  round.snapshot = snapshot_;
  round.counters = counters_;
  round.sweep_took = client_->now() - start;
  // At a fixed rate, so that rate() is not distorted.
  if (next_sweep_ <= start)
    next_sweep_ =
        (start - next_sweep_ < settings_.sweep_interval ? next_sweep_ : start) + settings_.sweep_interval;

  if (phy_ && before) phy_->note_sweep(subnet, *before, *counters_);
  const Doubts moved = before ? moved_between(subnet, *before, *counters_) : Doubts();
  for (const PortId port : moved) client_->failed_keys.forget(port);
  if (round.discovery_took) return;
  note_changes(moved);
  if (!moved.empty()) round.next_due = start;
  // Only now have the counters had their say on what the master was busy with.
  if (activity_.take_unexplained(start)) want_survey(Spacing::Precaution);
}

Status SweepScheduler::do_what_is_due(SweepResult& round) {
  const auto earlier = snapshot_;
  if (snapshot_) watch_master();
  const bool sweep_is_due = client_->now() >= next_sweep_;
  if (snapshot_ && sweep_is_due && !survey_is_due()) look_before_sweeping();
  Status outcome = Done{};
  if (survey_is_due()) {
    outcome = survey(round);
  } else if (doubts_ && !activity_.at_work(client_->now())) {
    outcome = refresh(round);
  }
  if (!outcome) return outcome;
  const bool starts_phy = settings_.phy && !phy_;
  if (starts_phy) phy_.emplace();
  // A survey is followed by no refresh, so the drops that its sweep finds are told with it.
  if (round.discovery_took) sweep(round);
  if (phy_ && (starts_phy || snapshot_ != earlier))
    phy_->note_subnet(*client_, earlier && !starts_phy ? &earlier->subnet : nullptr, snapshot_->subnet,
                      round.phy);
  if (!round.discovery_took && sweep_is_due) sweep(round);
  if (phy_) phy_->read_what_is_due(*client_, snapshot_->subnet, settings_.time_for_phy(), round.phy);
  return client_->failure() ? Status(*client_->failure()) : Done{};
}

SweepResult SweepScheduler::round(MonoTime now, bool look_again) {
  if (look_again) {
    want_survey(may_look_again_at_once_ ? Spacing::None : Spacing::Pressing);
    wants_second_look_ = true;
  }
  const MonoTime next_poll = now + std::min(settings_.sweep_interval, MasterActivity::poll_interval);
  if (const Status opened = open(); !opened) return {.failure = opened.error(), .next_due = next_poll};
  SweepResult round{.next_due = next_poll};
  const Status outcome = do_what_is_due(round);
  round.traffic = client_->take_traffic();
  if (outcome) {
    round.next_due = std::min(round.next_due, next_sweep_);
    // While links are still training at boot, the port that was picked may be the one without a cable.
    if (!settings_.port && snapshot_->subnet.linked_ends.empty() && round.counters) {
      close();
      want_survey(Spacing::None);
    }
    return round;
  }
  // The adapter may have been reset, and then only opening it again helps.
  if (client_->failure()) close();
  snapshot_.reset();
  return {.failure = outcome.error(), .traffic = round.traffic, .next_due = next_poll};
}

}  // namespace rdmawatch::fabric
