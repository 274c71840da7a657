#include "support/golden.hpp"

#include "rdmawatch/outputs/fabric.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/outputs/past_json.hpp"
#include "rdmawatch/outputs/reports.hpp"
#include "rdmawatch/service/node/routes.hpp"
#include "support/catch.hpp"
#include "support/fabric_story.hpp"
#include "support/files.hpp"

namespace rdmawatch::test {
namespace {

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Lines output_of(const Scenario& scenario) {
  Config config;
  if (scenario.name != "default") config.health.filter.include = {{.pci = "18:00.*"}, {.pci = "58:00.*"}};
  const NodeRuntime runtime = simulate_node(config, scenario, story_start);
  const Routes served = node_routes(*runtime.engine, true, [] { return story_start; });
  const auto get = [&](const std::string& name, const http::Query& query = {}) {
    std::string body;
    route(served, {"GET", "/api/v1/" + name, query},
          [&](const http::Response& answer) { body = http::whole(answer).body; });
    return json_lines(name, body);
  };
  Lines lines = metric_lines(render_metrics(runtime.engine->health(), story_start.mono, {.simulated = true}));
  for (const char* name : {"check", "diagnose", "audit", "status", "events"}) append(lines, get(name));
  if (scenario.name != "default") return lines;
  for (const char* name : {"baselines", "baselines/diff"}) append(lines, get(name));
  append(lines, get("counters", {{"port", "mlx5_2"}}));
  append(lines, get("history", {{"port", "mlx5_2"}}));
  return lines;
}

// One fault on each of several cables, and two on the last.
void damage(FakeFabric& subnet) {
  using enum fabric::Pma;
  subnet["host1-2"].ports[1].counters[SymbolErrors] += 40;
  subnet["leaf1"].ports[3].counters[ReceiveErrors] += 50;
  subnet["leaf2"].ports[1].counters[TransmitDiscards] += 5000;
  subnet["leaf2"].ports[1].counters[TransmitPackets] += 100'000'000;
  subnet["spine"].ports[2].counters[LinkDowned] += 1;
  subnet["host2-2"].ports[1].counters[LinkDowned] += 3;
  subnet["host2-3"].ports[1].counters[SymbolErrors] += 900;
  subnet["host2-3"].ports[1].counters[Vl15Dropped] = 65'535;
}

}  // namespace

TEST_CASE("each demo scenario gives the metrics and JSON of its golden file", "[golden]") {
  const Lines healthy = output_of(*find_scenario("healthy"));
  for (const Scenario& scenario : all_scenarios()) {
    if (scenario.machine != machines::plain) continue;
    const bool whole = scenario.name == "healthy" || scenario.name == "default";
    const Lines lines = output_of(scenario);
    check_golden("node/" + std::string(scenario.name), whole ? lines : changes_from(healthy, lines));
  }
}

TEST_CASE("a small subnet gives the metrics and JSON of its golden files", "[golden]") {
  FabricStory story("", 2, 3);
  story.subnet["host1-3"].firmware = 27;
  damage(story.after(70min).subnet);
  story.after(2min);
  const MonoTime now = story.subnet.clock;
  Lines lines = metric_lines(FabricMetrics(story.health(), {now}).render());
  append(lines, json_lines("check", to_text(check_json(story.health().verdict(now)))));
  append(lines, json_lines("fabric", to_text(scan_json(story.health().snapshot(now)->subnet,
                                                       story.health().assessment(story.now())))));
  Json events = Json::array();
  for (const Event& event : story.timeline()) {
    if (event.kind != EventKind::Daemon) events.push_back(event_json(event));
  }
  append(lines, json_lines("events", to_text({{"events", events}})));
  check_golden("fabric/daemon", lines);

  FakeFabric scanned(2, 3);
  scanned.on_rest = [&, done = false]() mutable {
    if (!std::exchange(done, true)) damage(scanned);
  };
  const auto scan = scanned.scan();
  REQUIRE(scan);
  check_golden("fabric/scan",
               json_lines("scan", to_text(scan_json(scan->snapshot.subnet, scan->assessment))));
}

TEST_CASE("a config that sets every key is printed as in its golden file", "[golden]") {
  const Config config = config_of(content_of(source_path("tests/golden/every-key.yaml")));
  check_file("tests/golden/every-key-printed.yaml", config_to_yaml(config));
  check_golden("default-config", json_lines("config", config_to_json(Config{})));
}

}  // namespace rdmawatch::test
