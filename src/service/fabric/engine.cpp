#include "rdmawatch/service/fabric/engine.hpp"

#include <algorithm>

namespace rdmawatch {
namespace {

// Time alone can clear an alert or make a sweep stale.
constexpr Duration longest_between_evaluations = 10s;
constexpr Duration shortest_between_evaluations = 1s;

}  // namespace

FabricEngine::FabricEngine(Config settings, std::shared_ptr<Store> store, Instant now)
    : Engine(std::move(settings), std::move(store), now), health_(config().fabric, config().health, now) {
  state().load(now);
  note_start(now);
}

void FabricEngine::restore(StoredState past, Instant now) {
  restore_work(past, now);
  health_.restore(past.remembered.alerts, past.documents, now);
  changed_ = true;
}

void FabricEngine::describe_state(StoreUpdate& update, Instant now) const {
  update.remembered.alerts = health_.alerts();
  update.forget_before = now.wall - config().health.retention;
}

void FabricEngine::set_store_failure(std::optional<Error> failure) {
  health_.set_store_failure(std::move(failure));
  judge_soon();
}

// The message about a cable names both its ends already.
std::string FabricEngine::subject_of(const Event& event) const {
  return event.kind == EventKind::Link ? "" : Engine::subject_of(event);
}

bool FabricEngine::apply(fabric::SweepResult result, Instant now) {
  const bool pressing = result.counters || result.failure || result.phy.pressing;
  changed_ |= pressing || !result.phy.readings.nodes.empty();
  const bool look_again = health_.apply(std::move(result), now);
  pressing ? evaluate(now) : tick(now);
  return look_again;
}

Result<Acknowledgement> FabricEngine::acknowledge(const std::string& which, Instant now,
                                                  const Signature& signature) {
  return health_.acknowledge(which, now, signature);
}

std::vector<Alert> FabricEngine::clear(const std::vector<NamedUnit>& units, Instant now,
                                       const Signature& signature) {
  return health_.clear(units, now, signature);
}

void FabricEngine::evaluate(Instant now) {
  health_.evaluate(now);
  changed_ |= save_work();
  std::vector<Event> events = health_.take_events();
  if (std::exchange(changed_, false) || !events.empty() || health_.snapshot(now.mono) == nullptr) on_change();
  for (Event& event : events) note(std::move(event));
  for (auto& [name, text] : health_.take_documents()) state().set_document(name, std::move(text));
  state().save_if_due(now, std::min(config().fabric.sweep_interval, longest_between_evaluations));
  schedule(now.mono + shortest_between_evaluations, now.mono + longest_between_evaluations);
}

void FabricEngine::reconfigure(Config settings) {
  Engine::reconfigure(std::move(settings));
  health_.reconfigure(config().fabric, config().health);
  changed_ = true;
}

}  // namespace rdmawatch
