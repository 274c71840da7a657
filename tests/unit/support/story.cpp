#include "support/story.hpp"

#include "rdmawatch/outputs/metrics.hpp"

namespace rdmawatch::test {

Config config_of(const std::string& text) {
  const auto config = parse_config(text, "test.yaml");
  if (!config) throw std::runtime_error(config.error().message);
  return *config;
}

Names names_of(const std::vector<Alert>& alerts) {
  Names names;
  for (const Alert& alert : alerts)
    names.insert(alert.key.rule + " " + describe_subject(alert) + " " +
                 std::string(to_string(alert.severity)));
  return names;
}

Story::Story(std::vector<ScenarioStep> steps, const std::string& config_text) {
  Config config = config_of(config_text);
  if (config.health.filter.include.empty())
    config.health.filter.include = {{.pci = "18:00.0"}, {.pci = "58:00.0"}};
  runtime = simulate_node(config, {"test", "", 0s, std::move(steps)}, story_start);
}

Story::Story(machines::Builder machine, std::vector<ScenarioStep> steps, const std::string& config_text)
    : runtime(simulate_node(config_of(config_text),
                            {.name = "test", .steps = std::move(steps), .machine = machine}, story_start)) {}

Story& Story::at(Duration after) {
  fast_forward(*runtime.poller, *runtime.engine, now, story_start.mono + after);
  now = story_start + after;
  return *this;
}

Names Story::alerts() const {
  return names_of(health().alerts());
}

Names Story::warnings() const {
  Names names = alerts();
  std::erase_if(names, [](const std::string& name) { return name.ends_with(" info"); });
  return names;
}

Conclusion Story::conclusion(const std::string& port, Duration window) const {
  return diagnose(health(), *parse_selector(port), window, now).at(0).conclusion;
}

std::string Story::metrics() const {
  return render_metrics(health(), now.mono, {});
}

}  // namespace rdmawatch::test
