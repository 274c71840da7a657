#include "cable_events.hpp"

#include <fmt/format.h>

#include "rdmawatch/fabric/checks/checks.hpp"

namespace rdmawatch::fabric {
namespace {

// A fault that hits the whole fabric must not become ten thousand events.
constexpr std::size_t most_events_at_once = 100;

}  // namespace

std::vector<Event> cable_events(const std::vector<CableChange>& changes, const std::vector<Drop>& drops,
                                WallTime now) {
  std::map<std::pair<PortId, PortId>, const Drop*> explained;
  for (const Drop& drop : drops) {
    if (!drop.reason.empty()) explained[drop.cable.key()] = &drop;
  }
  std::vector<Event> events;
  const auto add = [&](const Cable& cable, std::string message, bool worrying) {
    events.push_back({now, EventKind::Link, unit_of(cable.a.id), cable.a.name, std::move(message),
                      worrying && cable.b.on_switch});
  };
  for (const CableChange& change : std::span(changes).first(std::min(changes.size(), most_events_at_once))) {
    const Cable& cable = change.after ? *change.after : *change.before;
    const auto drop =
        change.kind == ChangeKind::Lost ? explained.extract(cable.key()) : decltype(explained)::node_type();
    add(cable, describe(change) + (drop ? ": " + drop.mapped()->reason : ""),
        change.kind != ChangeKind::New && change.kind != ChangeKind::Replaced);
  }
  for (const auto& [key, drop] : explained)
    add(drop->cable, fmt::format("{} dropped: {}", to_string(drop->cable), drop->reason), true);
  if (changes.size() > most_events_at_once)
    events.push_back(
        {.at = now,
         .kind = EventKind::Link,
         .message = fmt::format("{} more cables changed", changes.size() - most_events_at_once)});
  return events;
}

std::vector<Event> restart_events(const Subnet& subnet, const PhyReadings& readings,
                                  std::map<Guid, MonoTime>& booted, Instant now) {
  // A reading takes a while to get here.
  constexpr Duration tolerance = 1min;
  std::vector<Event> events;
  for (const auto& [guid, hardware] : readings.switches) {
    const auto end = subnet.find({guid});
    if (!end || !hardware.uptime) continue;
    const MonoTime boot = now.mono - *hardware.uptime;
    if (boot < std::exchange(booted.try_emplace(guid, boot).first->second, boot) + tolerance) continue;
    const std::string& name = subnet[end->node].name;
    events.push_back({now.wall, EventKind::Link, unit_of({guid}), name,
                      fmt::format("the switch {} restarted {} ago", name, format_age(*hardware.uptime)),
                      true});
  }
  return events;
}

}  // namespace rdmawatch::fabric
