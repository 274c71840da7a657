#include "rdmawatch/service/node/engine.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {
namespace {

bool has_guids(const Listing& devices) {
  return std::ranges::any_of(devices, [](const DeviceEntry& entry) { return entry.guid.has_value(); });
}

std::string foreign_reason(const RememberedState& remembered) {
  return fmt::format("it was written on another machine ({})", remembered.host.name);
}

bool repeats_state(const Node& node, const Reading& reading) {
  // No rule goes by these, and a job's start is an event.
  if (reading.source == Source::Workloads) return true;
  const Device* device = node.find(reading.device);
  const auto* before =
      device != nullptr ? device->latest<PortStatuses>(Source::State, reading.at.mono) : nullptr;
  const auto* statuses = std::get_if<PortStatuses>(&reading.sample.payload);
  return before != nullptr && statuses != nullptr && *before == *statuses &&
         std::ranges::none_of(device->ports, [](const auto& port) { return port.second.drop_unconfirmed; });
}

}  // namespace

NodeEngine::NodeEngine(Config settings, const HostInfo& host, const Listing& devices,
                       std::shared_ptr<Store> store, Instant now)
    : Engine(std::move(settings), std::move(store), now),
      health_(std::make_unique<NodeHealth>(config().health, host, now.mono)),
      devices_(devices) {
  state().load(now);
  note_start(now);
  health_->apply(devices, now);
}

void NodeEngine::restore(StoredState past, Instant now) {
  RememberedState& remembered = past.remembered;
  const HostInfo& host = health_->host();
  const bool foreign = is_foreign(remembered, host, devices_);
  note_start(now, !foreign && !remembered.host.boot_id.empty() && remembered.host.boot_id != host.boot_id);
  if (foreign) return state().set_aside(foreign_reason(remembered), now);
  if (!has_guids(devices_) && !remembered.accepted.empty())
    unproven_ = RememberedState{.host = remembered.host, .accepted = remembered.accepted};
  change_health().restore(std::move(remembered), now);
  restore_work(past, now);
  if (past.active_baseline) health_->use_baseline(std::move(*past.active_baseline));
  baselines_.restore(past.last_automatic_baseline);
}

// The drivers may load after the daemon has started.
void NodeEngine::settle_origin(Instant now) {
  if (!unproven_ || !has_guids(devices_)) return;
  const RememberedState restored = *std::exchange(unproven_, std::nullopt);
  if (!is_foreign(restored, health_->host(), devices_)) return;
  state().forget_unsaved();
  state().set_aside(foreign_reason(restored), now);
  health_ = std::make_unique<NodeHealth>(config().health, HostInfo(health_->host()), now.mono);
  judged_when_ready_ = false;
}

void NodeEngine::describe_state(StoreUpdate& update, Instant now) const {
  update.remembered = health_->remembered();
  if (unproven_) update.remembered.host = unproven_->host;
  update.active_baseline = health_->baseline();
  update.forget_before = now.wall - config().health.retention;
}

void NodeEngine::apply(const Listing& listing, Instant at) {
  devices_ = listing;
  settle_origin(at);
  if (observer_.listing) observer_.listing(listing, at);
  health_->apply(listing, at);
  collect_events();
}

void NodeEngine::apply(Reading reading) {
  if (observer_.reading) observer_.reading(reading);
  const Instant at = reading.at;
  if (!repeats_state(health_->node(), reading)) judge_soon();
  health_->apply(std::move(reading));
  // What is served as ready has been judged.
  if (!judged_when_ready_ && health_->node().ready(at.mono)) evaluate(at);
  collect_events();
}

void NodeEngine::apply(const Notice& notice) {
  change_health().apply(notice);
  collect_events();
}

Result<std::vector<NamedUnit>> NodeEngine::units_named(const std::string& which) const {
  const auto selector = parse_selector(which);
  if (!selector) return Error{selector.error().message, EINVAL};
  return health_->units_named(*selector);
}

std::set<UnitId> NodeEngine::units_related_to(const std::vector<NamedUnit>& units) const {
  std::set<UnitId> devices;
  for (const NamedUnit& one : units) devices.insert({one.unit.device});
  return devices;
}

std::vector<LinkEndReport> NodeEngine::report_on_links(const std::vector<NamedUnit>& units,
                                                       Instant now) const {
  std::vector<LinkEndReport> reports;
  for (const NamedUnit& port : ports_among(health_->context(now), units))
    reports.push_back(report_on_link(*health_, port, now));
  return reports;
}

Result<Acknowledgement> NodeEngine::acknowledge(const std::string& which, Instant now,
                                                const Signature& signature) {
  const auto selector = parse_selector(which);
  if (!selector) return Error{selector.error().message, EINVAL};
  return change_health().acknowledge(*selector, now, signature);
}

std::vector<Alert> NodeEngine::clear(const std::vector<NamedUnit>& units, Instant now,
                                     const Signature& signature) {
  return change_health().clear(ports_among(health_->context(now), units), now, signature);
}

void NodeEngine::evaluate(Instant now) {
  judged_when_ready_ = judged_when_ready_ || health_->node().ready(now.mono);
  // A new "initial" would pass for the one in a store that could not be read yet.
  if (state().loaded() && ready()) baselines_.take_if_due(*health_, state(), now);
  health_->evaluate(now);
  collect_events();
  for (HistoryRow& row : health_->history().take_closed(now.wall)) state().add(std::move(row));
  save_work();
  if (health_->take_changed()) state().save_soon();

  const auto& intervals = config().intervals;
  state().save_if_due(now, intervals[Source::Counters]);
  if (state().loaded())
    baselines_.learn_if_due(state().queue(), now,
                            [this](UsualRates usual) { health_->use_usual_rates(std::move(usual)); });

  Duration counters = Duration::max();
  for (const Source source : sources_with(SourceTrait::PortCounters))
    counters = std::min(counters, intervals[source]);
  const MonoTime earliest =
      now.mono + std::min({ready() ? Duration::max() : 500ms, intervals[Source::State], counters});
  // While all is well, only news is worth judging, or its absence for longer than the counters take.
  schedule(earliest,
           ready() && health_->at_rest() && work().current().empty() ? earliest + counters : earliest);
}

void NodeEngine::reconfigure(Config settings) {
  Engine::reconfigure(std::move(settings));
  health_->reconfigure(config().health);
  schedule(MonoTime::min(), MonoTime::min());
}

void NodeEngine::close(Instant now) {
  collect_events();
  for (HistoryRow& row : health_->history().take_closed(std::nullopt)) state().add(std::move(row));
  Engine::close(now);
}

void NodeEngine::collect_events() {
  for (Event& event : health_->take_events()) note(std::move(event));
}

}  // namespace rdmawatch
