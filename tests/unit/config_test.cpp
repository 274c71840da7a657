#include "rdmawatch/config/config.hpp"

#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/outputs/metrics.hpp"
#include "rdmawatch/outputs/rule_reference.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/golden.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::config_of;

namespace {

std::string refusal(const std::string& text) {
  const auto config = parse_config(text, "f.yaml");
  return config ? "accepted" : config.error().message;
}

}  // namespace

TEST_CASE("a bad config gets file, line and cause", "[daemon]") {
  CHECK(refusal("intervals:\n  state: 1s\n  countrs: 5s\n") ==
        "f.yaml:3: intervals: unknown key 'countrs'; the nearest valid key is 'counters'");
  CHECK_THAT(refusal("\nrules: {RdmaPortdown: {}}"),
             ContainsSubstring("f.yaml:2:") && ContainsSubstring("'RdmaPortDown'"));
  CHECK_THAT(refusal("boot_grace: 300"), ContainsSubstring("f.yaml:1: boot_grace: '300' is not a duration"));
  CHECK_THAT(refusal("intervals: {state: 0s}"), ContainsSubstring("not between 10ms and 1h"));
  CHECK_THAT(refusal("boot_grace: 1m\nboot_grace: 2m"),
             ContainsSubstring("f.yaml:2: 'boot_grace' is set twice"));
  CHECK_THAT(refusal("devices:\n  exclude: [*_bond]"), ContainsSubstring("in quotes"));
  CHECK_THAT(refusal("intervals:\n\tstate: 1s\n"), ContainsSubstring("tabs"));
  CHECK_THAT(refusal("boot_grace: 1m\n---\nlisten: ':1'\n"),
             ContainsSubstring("f.yaml:2: a second YAML document"));
  CHECK_THAT(refusal("rules: {RdmaEcnMarking: {warning: -1}}"),
             ContainsSubstring("rules.RdmaEcnMarking.warning"));
  CHECK_THAT(refusal("boot_grace:\u00a01m"), ContainsSubstring("non-breaking space"));
  for (const std::string link : {"x16", "32GT/s", "32GT/s x0", "32GT/s x64"})
    CHECK_THAT(refusal("expect: [{pcie: " + link + "}]"), ContainsSubstring("is not a PCIe link"));
  CHECK_THAT(refusal("overrides: [{rules: {}}]"), ContainsSubstring("'match' is missing"));
  CHECK_THAT(refusal("listen: " + std::string(5000, '[')), ContainsSubstring("f.yaml:1:"));
}

TEST_CASE("a config as people save it means what a clean one does", "[daemon]") {
  const std::string clean =
      config_to_yaml(config_of("devices: {exclude: [mlx5_1]}\nrules: {RdmaEcnMarking: {warning: 0.1}}"));
  CHECK(config_to_yaml(config_of("\xef\xbb\xbf---\r\ndevices:  \r\n  exclude: mlx5_1 \r\n  "
                                 "include:\r\nrules:\r\n  RdmaEcnMarking:\r\n    warning: 10 %\r\n")) ==
        clean);
  CHECK(config_to_yaml(config_of("# nothing\n")) == config_to_yaml(Config{}));
}

TEST_CASE("the printed config reads back as itself", "[daemon]") {
  const std::string printed = config_to_yaml(config_of(R"(
devices: {include: ["*_0", {pci: "3b:00.0", port: 2}]}
intervals: {counters: 1500ms}
rules: {RdmaSymbolErrors: {window: 1m, critical: off}}
overrides: [{match: {link_layer: ethernet}, rules: {RdmaPortDown: {for: 1s}}}]
)"));
  CHECK(config_to_yaml(config_of(printed)) == printed);
  CHECK_THAT(printed, ContainsSubstring("driver_counters: 1s500ms") && ContainsSubstring("long_window: 0s"));
}

TEST_CASE("the example config sets only defaults", "[daemon]") {
  CHECK(config_to_yaml(config_of(test::content_of(test::source_path("config/rdmawatch.yaml")))) ==
        config_to_yaml(Config{}));
}

TEST_CASE("docs/metrics.md is what the catalog generates", "[outputs][docs]") {
  test::check_file("docs/metrics.md", render_metrics_reference());
}

TEST_CASE("alerts.yml and the runbook's facts are what the rule table generates", "[outputs][docs]") {
  test::check_file("config/prometheus/alerts.yml", render_alert_rules());
  const std::string runbook = test::content_of(test::source_path("docs/alerts.md"));
  test::check_file("docs/alerts.md", update_runbook(runbook));
  for (const Rule& rule : builtin_rules()) CHECK_THAT(runbook, ContainsSubstring("\n## " + rule.name + "\n"));
}

TEST_CASE("a config with bare CR line ends is read, not taken for one comment", "[daemon]") {
  CHECK(parse_config("# site\rboot_grace: 7m\r", "file")->health.boot_grace == 7min);
  CHECK_THAT(parse_config("```yaml\nboot_grace: 7m\n```\n", "file").error().message,
             ContainsSubstring("fence"));
}
