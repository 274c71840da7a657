// Rules on links that are up, but have dropped or are slower than they should be.
#include <algorithm>

#include "../measures.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// Drops before this process started are not in any window, so until one has passed, silence proves nothing.
bool saw_whole_window(const RuleContext& context, Duration window) {
  return context.now.mono - context.started >= window;
}

void link_degraded(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    const bool members_training = run.context.booting() && !view.port.info.members.empty();
    if (view.up() != true || members_training) return current.unknown();
    const auto shortfall = link_shortfall(run.context, view);
    if (!shortfall && !view.status->rate()) current.unknown();
    if (!shortfall) return;
    current.raise_at(1, *shortfall,
                     "Reseat the cable and compare the settings of both ends. " +
                         how_to_accept(run.context, view.device.entry, view.port.info.number));
  });
}

void port_flapping(RuleRun& run) {
  run.each_link([&](const PortView& view, JudgementBuilder& current) {
    const Duration window = run.context.after_boot(current.settings.window);
    if (!view.up().has_value() || !saw_whole_window(run.context, current.settings.window)) current.unknown();
    if (window == Duration::zero()) return;
    const std::uint64_t drops = link_drops(view, window);
    const std::uint64_t retrainings = view.growth({counters::retrainings}, window).value_or(Growth{}).count;
    auto severity = current.settings.grade(static_cast<double>(drops + retrainings));
    // Once it flaps, the port must be calm for a whole window after its last drop.
    if (drops + retrainings > 0)
      severity = std::max(severity, run.context.alerts.severity_of("RdmaPortFlapping", view.unit()));
    if (!severity) return;
    current.raise({*severity,
                   fmt::format("Link drops in the last {}: {}; retrainings: {}.",
                               format_duration(current.settings.window), drops, retrainings),
                   fix_cable});
  });
}

void link_downed(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& current) {
    const RuleContext& context = run.context;
    if (run.gives_way(view, current, {"RdmaPortFlapping", "RdmaPortDown", "RdmaNoSubnetManager"})) return;
    const bool bonded = !view.port.info.members.empty();
    if (bonded && run.gives_way(view, current, {"RdmaLinkDegraded"})) return;
    // While the link is down, this may yet turn out to be an outage, or a shutdown.
    if (view.up() != true) return current.unknown();

    // A drop that another alert has told of is not told again.
    Duration window = context.after_boot(current.settings.window);
    const UnitId unit = view.unit();
    for (const std::string_view rule :
         {"RdmaPortFlapping", "RdmaPortDown", "RdmaNoSubnetManager", bonded ? "RdmaLinkDegraded" : ""}) {
      if (const auto last = context.alerts.last_firing(rule, unit))
        window = std::min(window, context.now.mono - *last);
    }
    const std::uint64_t drops = window > Duration::zero() ? link_drops(view, window) : 0;
    if (drops == 0) return saw_whole_window(context, current.settings.window) ? void() : current.unknown();
    current.raise_at(static_cast<double>(drops),
                     fmt::format("Link drops in the last {}: {}. The link is up again.",
                                 format_duration(current.settings.window), drops),
                     "Unless someone worked on the cable or restarted the switch, look at this port's symbol "
                     "errors and optics.");
  });
}

}  // namespace

std::vector<Rule> link_rules() {
  return {
      {"RdmaLinkDegraded", {.warning = 1}, link_degraded},
      {"RdmaPortFlapping", {.window = 1h, .critical = 3}, port_flapping},
      {"RdmaLinkDowned", {.window = 1h, .warning = 1}, link_downed},
  };
}

}  // namespace rdmawatch
