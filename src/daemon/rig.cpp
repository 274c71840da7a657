#include "rdmawatch/daemon/rig.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

namespace rdmawatch {
namespace {

Status start(Rig& rig, const Config& config, Instant now, bool every_detail) {
  const auto listing = rig.hardware->list(config.health.filter, now);
  if (!listing) return listing.error();
  rig.watch = std::make_unique<Watch>(config, rig.hardware->host(), *listing, rig.store, now);
  rig.poller = std::make_unique<Poller>(*rig.hardware, *rig.watch, now, every_detail);
  return Done{};
}

// Returns the time at which the story goes on.
Instant disturb(Rig& rig, const Disturbance& disturbance, Instant now) {
  now.wall += disturbance.clock_step;
  for (const Device* device : rig.watch->monitor().node().devices()) {
    if (disturbance.driver_message.empty() || device->entry.name != "mlx5_0") continue;
    rig.watch->apply(
        Notice{device->id, std::nullopt, now, "kernel_fatal", std::string(disturbance.driver_message), true});
  }
  if (disturbance.downtime == Duration::zero()) return now;
  rig.watch->close(now);
  now = now + disturbance.downtime;
  static_cast<void>(start(rig, Config(rig.watch->config()), now, false));
  return now;
}

}  // namespace

Result<Rig> rig_kernel(const Config& config, std::shared_ptr<Store> store, bool every_detail) {
  auto hardware = open_kernel(config.sysfs_root);
  if (!hardware) return hardware.error();
  Rig rig{std::move(*hardware), std::move(store)};
  if (const Status started = start(rig, config, Instant::now(), every_detail); !started)
    return started.error();
  return rig;
}

Rig rig_scenario(const Config& config, const Scenario& scenario, Instant now, Seed seed) {
  // The past is read no faster than by default, however short the intervals are set.
  Config present = config;
  std::ranges::copy(parse_config(std::string(scenario.expect), "scenario")->health.expectations,
                    std::back_inserter(present.health.expectations));
  Config past = present;
  for (const Source source : all_sources) {
    past.intervals[source] =
        std::max({config.intervals[source], default_intervals()[source], scenario.past_interval});
  }
  Instant begin = now - scenario.past;
  for (const Disturbance& disturbance : scenario.disturbances) begin.wall -= disturbance.clock_step;
  Rig rig{.hardware = simulate(scenario, begin.mono, seed),
          .store = std::make_shared<Store>(std::nullopt),
          .simulated = true};
  static_cast<void>(start(rig, past, begin, false));

  Instant played = begin;
  for (const Disturbance& disturbance : scenario.disturbances) {
    fast_forward(*rig.poller, *rig.watch, played, begin.mono + disturbance.after);
    played = played + (begin.mono + disturbance.after - played.mono);
    played = disturb(rig, disturbance, played);
  }
  fast_forward(*rig.poller, *rig.watch, played, now.mono);
  rig.watch->reconfigure(present);
  rig.poller->reconfigure();
  return rig;
}

Result<Rig> rig_demo(const Config& config, std::string_view scenario_name) {
  if (const Scenario* scenario = find_scenario(scenario_name))
    return rig_scenario(config, *scenario, Instant::now());
  // No scenario's name has these, and nearly every port's has.
  const bool like_port = scenario_name.find_first_of("_/*") != std::string_view::npos;
  return Error{fmt::format("there is no scenario '{}'; {}", scenario_name,
                           like_port ? "put a port before --demo" : "'--demo list' names them"),
               EINVAL};
}

}  // namespace rdmawatch
