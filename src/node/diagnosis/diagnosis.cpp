#include <algorithm>

#include "examination.hpp"

namespace rdmawatch {

std::string_view to_string(Outcome outcome) {
  constexpr auto names = std::to_array<std::string_view>({"fine", "trouble", "unmeasured"});
  return names.at(static_cast<std::size_t>(outcome));
}

Outcome Step::outcome() const {
  for (const Outcome wanted : {Outcome::Trouble, Outcome::Fine}) {
    if (std::ranges::count(measurements, wanted, &Measurement::outcome) > 0) return wanted;
  }
  return Outcome::Unmeasured;
}

std::vector<Diagnosis> diagnose(const NodeHealth& health, const Selector& which, Duration window,
                                Instant now) {
  const RuleContext context = health.context(now);
  const std::vector<Alert> all_alerts = health.alerts();
  const auto alerts_of = [&](const UnitId& unit) {
    std::vector<Alert> alerts;
    std::ranges::copy_if(all_alerts, std::back_inserter(alerts), [&](const Alert& alert) {
      return alert.key.unit == unit || alert.key.unit == UnitId{unit.device};
    });
    return alerts;
  };
  std::vector<Diagnosis> diagnoses;
  for (const Device* device : context.node.devices()) {
    if (!device->info && which.matches_device(device->entry)) {
      diagnoses.push_back({device->entry.name,
                           std::nullopt,
                           window,
                           {"unknown", "unknown", false, "The device cannot be read.",
                            "Look in the kernel log, and at 'rdmawatch status'."}});
    }
    for (const auto& [number, port] : device->ports) {
      if (!which.matches(device->entry, port.info) || (port.info.representor && !which.names_ports()))
        continue;
      const PortView view(*device, port, now.mono);
      Examination examination = examine(context, view, window);
      std::vector<Alert> alerts = alerts_of(view.unit());
      Conclusion conclusion = conclude(context, view, examination, alerts);
      diagnoses.push_back({device->entry.name, number, window, std::move(conclusion),
                           std::move(examination.steps), std::move(alerts)});
    }
  }
  for (const Alert& alert : all_alerts) {
    // What is missing, and ports that are owed but cannot be told from unused ones.
    const bool missing = alert.key.is_of(RuleId::DeviceMissing);
    if ((!missing && !alert.key.is_of(RuleId::PortDown)) ||
        context.node.find(alert.key.unit.device) != nullptr || !which.matches_device({.name = alert.device}))
      continue;
    diagnoses.push_back({alert.device,
                         alert.key.unit.port,
                         window,
                         {missing ? "device_missing" : "link_down", missing ? "hardware" : "link", true,
                          alert.message, alert.next_step},
                         {},
                         {alert}});
  }
  return diagnoses;
}

}  // namespace rdmawatch
