#include "rdmawatch/service/node/runtime.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

namespace rdmawatch {
namespace {

Status start(NodeRuntime& runtime, const Config& config, Instant now, bool every_detail) {
  const auto listing = runtime.hardware->list(config.health.filter, now);
  if (!listing) return listing.error();
  runtime.engine =
      std::make_unique<NodeEngine>(config, runtime.hardware->host(), listing->admitted, runtime.store, now);
  runtime.engine->note_surroundings(*listing);
  runtime.poller = std::make_unique<Poller>(*runtime.hardware, *runtime.engine, now, every_detail);
  return Done{};
}

// Returns the time at which the story goes on.
Instant disturb(NodeRuntime& runtime, const Disturbance& disturbance, Instant now) {
  now.wall += disturbance.clock_step;
  for (const Device* device : runtime.engine->health().node().devices()) {
    if (disturbance.driver_message.empty() || device->entry.name != "mlx5_0") continue;
    runtime.engine->apply(
        Notice{device->id, std::nullopt, now, "kernel_fatal", std::string(disturbance.driver_message), true});
  }
  if (disturbance.downtime == Duration::zero()) return now;
  runtime.engine->close(now);
  now = now + disturbance.downtime;
  static_cast<void>(start(runtime, Config(runtime.engine->config()), now, false));
  return now;
}

}  // namespace

Result<NodeRuntime> open_node(const Config& config, std::shared_ptr<Store> store, bool every_detail) {
  auto hardware = open_kernel(config.sysfs_root);
  if (!hardware) return hardware.error();
  NodeRuntime runtime{std::move(*hardware), std::move(store)};
  if (const Status started = start(runtime, config, Instant::now(), every_detail); !started)
    return started.error();
  return runtime;
}

NodeRuntime simulate_node(const Config& config, const Scenario& scenario, Instant now, Seed seed) {
  // The past is read no faster than by default, however short the intervals are set.
  Config present = config;
  std::ranges::copy(parse_config(std::string(scenario.expect), "scenario")->health.expectations,
                    std::back_inserter(present.health.expectations));
  Config past = present;
  for (const Source source : all_sources) {
    past.intervals[source] =
        std::max({config.intervals[source], intervals_with({})[source], scenario.past_interval});
  }
  Instant begin = now - scenario.past;
  for (const Disturbance& disturbance : scenario.disturbances) begin.wall -= disturbance.clock_step;
  NodeRuntime runtime{.hardware = simulate(scenario, begin.mono, seed),
                      .store = std::make_shared<Store>(std::nullopt),
                      .simulated = true};
  static_cast<void>(start(runtime, past, begin, false));

  Instant played = begin;
  for (const Disturbance& disturbance : scenario.disturbances) {
    fast_forward(*runtime.poller, *runtime.engine, played, begin.mono + disturbance.after);
    played = played + (begin.mono + disturbance.after - played.mono);
    played = disturb(runtime, disturbance, played);
  }
  fast_forward(*runtime.poller, *runtime.engine, played, now.mono);
  runtime.engine->reconfigure(present);
  runtime.poller->reconfigure();
  return runtime;
}

Result<NodeRuntime> demo_node(const Config& config, std::string_view scenario_name) {
  if (const Scenario* scenario = find_scenario(scenario_name))
    return simulate_node(config, *scenario, Instant::now());
  // No scenario's name has these, and nearly every port's has.
  const bool like_port = scenario_name.find_first_of("_/*") != std::string_view::npos;
  return Error{fmt::format("there is no scenario '{}'; {}", scenario_name,
                           like_port ? "put a port before --demo" : "'--demo list' names them"),
               EINVAL};
}

}  // namespace rdmawatch
