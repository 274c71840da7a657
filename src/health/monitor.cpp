#include "rdmawatch/health/monitor.hpp"

#include <algorithm>

namespace rdmawatch {

Monitor::Monitor(HealthSettings settings, HostInfo host, Memory memory)
    : settings_(std::move(settings)),
      host_(std::move(host)),
      node_(std::move(memory.ledger)),
      accepted_(std::move(memory.accepted)),
      tracker_(memory.alerts) {}

void Monitor::apply(Reading reading) {
  node_.apply(std::move(reading));
}

Situation Monitor::situation(Instant now) const {
  return {node_, accepted_, settings_, now, now.mono - host_.booted < settings_.boot_grace};
}

bool Monitor::awaits_judgement(const UnitId& unit) const {
  const Device* device = node_.find(unit.device);
  return device != nullptr && !device->info;
}

void Monitor::evaluate(Instant now) {
  changed_ |= improve(accepted_, node_, settings_, now.mono);
  node_.forget_departed(now.wall - settings_.retention);
  const Situation seen = situation(now);
  for (const Rule& rule : builtin_rules()) {
    RuleRun run(rule, seen);
    rule.evaluate(run);
    tracker_.update(
        rule.name, run.judgements(), [this](const UnitId& unit) { return awaits_judgement(unit); }, now);
  }
}

Memory Monitor::memory() const {
  return {host_, node_.ledger(), accepted_, alerts()};
}

std::vector<Event> Monitor::take_events() {
  std::vector<Event> events = std::exchange(events_, {});
  std::ranges::move(node_.take_events(), std::back_inserter(events));
  std::ranges::move(tracker_.take_events(), std::back_inserter(events));
  std::ranges::stable_sort(events, {}, &Event::at);
  return events;
}

bool Monitor::take_changed() {
  const bool errors_changed = node_.take_errors_changed();
  return std::exchange(changed_, false) || errors_changed;
}

}  // namespace rdmawatch
