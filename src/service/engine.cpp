#include "rdmawatch/service/engine.hpp"

#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/version.hpp"

namespace rdmawatch {
namespace {

constexpr const char* work_document = "maintenance";

}  // namespace

void Engine::restore_work(const StoredState& past, Instant now) {
  if (!past.documents.contains(work_document)) return;
  if (const Status read = work().restore(past.documents.at(work_document)); !read)
    note({.at = now.wall, .message = read.error().message, .worrying = true});
}

bool Engine::save_work() {
  if (!work().take_changed()) return false;
  state_.set_document(work_document, work().serialize());
  return true;
}

void Engine::tick(Instant now) {
  if (now.mono >= next_evaluation_) evaluate(now);
}

void Engine::schedule(MonoTime earliest, MonoTime latest) {
  earliest_evaluation_ = earliest;
  next_evaluation_ = state_.has_news() ? earliest : latest;
}

void Engine::note(Event event) {
  judge_soon();
  if (logging_) log_event(event);
  state_.add(std::move(event));
}

void Engine::note_start(Instant now, bool after_reboot) {
  if (std::exchange(started_, true)) return;
  note({.at = now.wall,
        .message = fmt::format("rdmawatch {} started{}", version(), after_reboot ? " after a reboot" : "")});
}

void Engine::close(Instant now) {
  note({.at = now.wall, .message = "rdmawatch stopped"});
  state_.close(now);
}

void Engine::log_events() {
  logging_ = true;
  for (const Event& event : state_.unsaved().events) log_event(event);
}

std::string Engine::subject_of(const Event& event) const {
  return event.device.empty() ? "" : unit_name(event.device, event.unit.port) + ": ";
}

void Engine::log_event(const Event& event) const {
  log::write(event.worrying ? log::Level::Warning : log::Level::Info, subject_of(event) + event.message);
}

}  // namespace rdmawatch
