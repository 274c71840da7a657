#include <fmt/format.h>

#include "expected_ports.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {

bool has_readable_counters(const Device& device, MonoTime now) {
  const auto in = [&](const CounterSet& counters) {
    return std::ranges::any_of(counters.series(), [&](const auto& entry) {
      return info_of(entry.second.source).has(SourceTrait::PortCounters) && !entry.second.saturated &&
             device.is_current(entry.second, now);
    });
  };
  return in(device.counters) ||
         std::ranges::any_of(device.ports, [&](const auto& port) { return in(port.second.counters); });
}

namespace {

// A management card's counters say nothing of the rails.
bool is_blind(const std::vector<const Device*>& devices, MonoTime now) {
  const auto carries = [](const Device* device) { return device->carries_rdma(); };
  const bool any_carries = std::ranges::any_of(devices, carries);
  return std::ranges::none_of(devices, [&](const Device* device) {
    return (carries(device) || !any_carries) && has_readable_counters(*device, now);
  });
}

}  // namespace

void judge_ports(const NodeHealth& health, Instant now, Verdict& verdict) {
  const RuleContext context = health.context(now);
  std::vector<std::string>& unread = verdict.unread;
  for (const Device* device : health.node().devices()) {
    if (!device->info && !context.in_maintenance({device->id})) unread.push_back(device->entry.name);
    for (const auto& [number, port] : device->ports) {
      if (port.info.is_stand_in()) continue;
      const auto up = PortView(*device, port, now.mono).up();
      ++verdict.ports;
      if (up == true) ++verdict.ports_up;
      if (!up.has_value() && !context.in_maintenance({device->id, number}))
        unread.push_back(unit_name(device->entry.name, number));
    }
  }
  if (verdict.health != Health::Unknown) return;
  const auto& devices = health.node().devices();
  const std::string count = fmt::format("{} of {} ports up", verdict.ports_up, verdict.ports);
  if (context.in_maintenance({})) {
    verdict.summary = count;
    verdict.health = Health::Ok;
  } else if (devices.empty()) {
    verdict.summary = "no RDMA devices";
  } else if (!unread.empty()) {
    verdict.summary = "cannot read the state of " + join(unread, ", ");
  } else if (const auto awaited = awaited_ports(context); !awaited.empty()) {
    verdict.summary = fmt::format("{}; {}waiting for {}", count,
                                  context.booting() ? "still booting, and " : "", join_some(awaited));
  } else if (verdict.ports == 0) {
    verdict.summary = "only planes or representors are watched, and no port with a cable";
  } else if (verdict.ports_up > 0 && is_blind(devices, now.mono)) {
    verdict.summary = count + ", but no counter can be read";
  } else {
    verdict.summary = count;
    if (verdict.ports_up > 0 || !verdict.maintenance.empty()) verdict.health = Health::Ok;
  }
}

Verdict judge_node(const NodeHealth& health, Instant now) {
  Verdict verdict =
      verdict_on(health.alerts(), health.context(now).alerts.pending(), health.work().current());
  judge_ports(health, now, verdict);
  return verdict;
}

}  // namespace rdmawatch
