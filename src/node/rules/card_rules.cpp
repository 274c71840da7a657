// Rules on the card itself and on its modules.
#include <algorithm>

#include "../measures.hpp"
#include "rdmawatch/health/own_limits.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

constexpr Duration time_to_recover = 1min;

void judge_module(const Module& module, bool linked, const Part& part, JudgementBuilder& judgement) {
  const ModuleBreach worst = worst_breach(module, linked);
  if (const auto severity = judgement.settings.grade(worst.level))
    judgement.raise(*severity, worst.level, worst.message + " " + identify(module)).on(part, module.netdev);
}

void optics(RuleRun& run) {
  run.each_port([](const PortView& view, JudgementBuilder& judgement) {
    // While the port is down, RdmaPortDown names the module.
    if (const auto trouble = module_trouble(view, 1h); trouble && view.up() == true)
      return judgement.raise_at(1, *trouble);
    const SourceState& source = view.device.sources[Source::Optics];
    const auto* modules = view.device.latest<Modules>(Source::Optics, view.now);
    if (modules == nullptr || view.status == nullptr)
      return source.offered && !source.failure ? judgement.unknown() : void();
    // Light that was read before the link came up says nothing about it now.
    if (source.last_success->mono < view.port.links_changed) return judgement.unknown();
    for (const Module& module : *modules) {
      if (module.port != view.port.info.number) continue;
      const auto member = std::ranges::find(view.status->members, module.netdev, &BondMember::netdev);
      const bool bonded = member != view.status->members.end();
      judge_module(module, bonded ? member->up == true : view.status->linked() == true,
                   {bonded ? module.netdev : ""}, judgement);
    }
  });
}

void overheating(RuleRun& run) {
  run.each_device([](const CounterView& view, JudgementBuilder& judgement) {
    const auto* temperatures = view.device.latest<Temperatures>(Source::Temperature, view.now);
    const SourceState& source = view.device.sources[Source::Temperature];
    if (source.offered && (temperatures == nullptr || !source.problems.empty())) judgement.unknown();
    if (temperatures == nullptr || temperatures->empty()) return;
    const auto breach = [](const Temperature& reading) { return breach_of(reading.celsius, reading.limits); };
    const Temperature& hottest = *std::ranges::max_element(
        *temperatures, {}, [&](const Temperature& reading) { return breach(reading).level; });
    if (breach(hottest).level == 0) return;
    judgement.raise_at(breach(hottest).level,
                       describe("The sensor " + hottest.sensor, hottest.celsius, breach(hottest), 1, "°C"));
  });
}

void driver_fault(RuleRun& run) {
  run.each_device([&](const CounterView& view, JudgementBuilder& judgement) {
    const RuleSettings& settings = judgement.settings;
    const Incidents& incidents = view.device.incidents;
    const auto severity = settings.grade(1);
    if (!severity) return;
    if (const auto& fault = incidents.last_fatal; fault && view.now - fault->at.mono < settings.window) {
      judgement
          .raise(*severity, 1,
                 fmt::format("At {} the driver reported: {}", format_dated(fault->at.wall), fault->text))
          .expiry =
          EvidenceExpiry{*severity, run.context.now.wall + (fault->at.mono + settings.window - view.now)};
    } else if (incidents.firmware_failed_since &&
               view.now - *incidents.firmware_failed_since >= time_to_recover) {
      judgement.raise(*severity, 1,
                      std::string("devlink says that the firmware has failed, and it has not recovered."));
    } else if (const std::uint64_t unanswered = view.count({counters::firmware_timeouts}, settings.window)) {
      judgement.raise(std::min(*severity, Severity::Warning), 1,
                      fmt::format("Commands that the firmware left unanswered in the last {}: {}.",
                                  format_duration(settings.window), unanswered));
    }
  });
}

void device_reset(RuleRun& run) {
  const RuleContext& context = run.context;
  run.each_device([&](const CounterView& view, JudgementBuilder& judgement) {
    if (judgement.gives_way({}, {context.alerts, {view.device.id}})) return;
    const auto severity = judgement.settings.grade(1);
    if (!severity) return;
    if (view.device.incidents.firmware_failed_since) {
      judgement
          .raise(*severity, 1,
                 std::string("devlink says that the firmware has failed, and has yet to recover."))
          .next_step =
          "Jobs on it have failed. If it does not recover within a minute, RdmaDriverFault follows.";
      return;
    }
    const auto& reset = view.device.incidents.last_reset;
    // Drivers are loaded twice in many a boot, and a return that ends RdmaDeviceMissing is no news.
    if (!reset || reset->at.mono < context.boot_ends ||
        context.alerts.last_firing(RuleId::DeviceMissing, {view.device.id}) >= reset->at.mono)
      return;
    const Duration left = reset->at.mono + judgement.settings.window - view.now;
    if (left <= Duration::zero()) return;
    judgement
        .raise(*severity, 1,
               fmt::format("At {} {}. That ends every job that uses it.", format_dated(reset->at.wall),
                           reset->how))
        .expiry = EvidenceExpiry{*severity, context.now.wall + left};
  });
}

}  // namespace

NodeRules card_rules() {
  return {
      {RuleId::Optics, optics},
      {RuleId::Overheating, overheating},
      {RuleId::DriverFault, driver_fault},
      {RuleId::DeviceReset, device_reset},
  };
}

}  // namespace rdmawatch
