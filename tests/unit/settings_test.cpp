// A setting that does nothing is never silent.
#include "rdmawatch/fabric/topology/names.hpp"
#include "support/catch.hpp"
#include "support/fabric_story.hpp"

namespace rdmawatch::test {
namespace {

using Sentences = std::vector<std::string>;

// Of mlx5_0, mlx5_1 and mlx5_10, each with two ports.
Names ports_matching(const std::string& text) {
  const auto selector = parse_selector(text);
  REQUIRE(selector);
  Names ports;
  for (const char* device : {"mlx5_0", "mlx5_1", "mlx5_10"}) {
    for (const PortNumber port : {PortNumber{1}, PortNumber{2}}) {
      if (!selector->matches({.name = device}, {port})) continue;
      ports.insert(unit_name(device, port).substr(std::string_view("mlx5_").size()));
      CHECK(selector->matches_device({.name = device}));
    }
  }
  return ports;
}

Sentences worries_in(const std::vector<Event>& timeline) {
  Sentences worries;
  for (const Event& event : timeline) {
    if (event.worrying) worries.push_back(event.message);
  }
  return worries;
}

}  // namespace

TEST_CASE("selectors take the spelling of NCCL and UCX", "[config]") {
  CHECK(ports_matching("mlx5_0,mlx5_1") == Names{"0/1", "0/2", "1/1", "1/2"});
  CHECK(ports_matching("mlx5_1:1") == Names{"1/1"});
  CHECK(ports_matching("=mlx5_0:2, mlx5_10/1,") == Names{"0/2", "10/1"});
  CHECK(ports_matching("^mlx5_0,mlx5_1:2") == Names{"1/1", "10/1", "10/2"});
  CHECK(ports_matching("^=mlx5_1*") == Names{"0/1", "0/2"});
  CHECK(ports_matching("mlx5_[0,1]:1,mlx5_10:2") == Names{"0/1", "1/1", "10/2"});
  CHECK(ports_matching("all").size() == 6);
  CHECK(ports_matching("mlx5").empty());
  CHECK_THAT(parse_selector("mlx5_0,mlx5_1/one").error().message, ContainsSubstring("'mlx5_1/one'"));
  CHECK(parse_selector("MF0;leaf,row:7")->matches({.name = "MF0;leaf,row:7"}, {PortNumber{3}}));
}

TEST_CASE("excluding one port of a list leaves the device's other ports", "[config]") {
  const DeviceFilter filter = config_of("devices: {exclude: 'mlx5_0,mlx5_1:1'}").health.filter;
  CHECK(filter.may_admit({.name = "mlx5_1"}));
  CHECK(filter.admits({.name = "mlx5_1"}, {PortNumber{2}}));
  CHECK_FALSE(filter.admits({.name = "mlx5_1"}, {PortNumber{1}}));
  CHECK_FALSE(filter.may_admit({.name = "mlx5_0"}));
}

TEST_CASE("a node reports each selector that matches nothing, once", "[config]") {
  Story story({}, R"(
devices: {include: "mlx5_0,mlx5_1,mlx5_4,mlx4_0", exclude: [mlx5_1, mlx5_7, "mlx5_0:2", {link_layer: ethernet}]}
overrides:
  - {match: {name: mlx5_0, netdev: nosuch}, rules: {RdmaPortDown: {for: 1s}}}
  - {match: leaf1, rules: {RdmaFabricLinkLost: {for: 1s}}}
expect: [{match: "mlx5_0,mlx5_9"}]
custom_rules: [{name: Mine, match: rxe0, counter: port_vl15_dropped, warning: 1}])");
  story.at(10min).runtime.engine->state().save(story.now);
  const std::string nothing = "' matches no device or port of this node";
  CHECK(worries_in(*story.runtime.store->events({})) ==
        Sentences{"devices.include: 'mlx4_0" + nothing, "devices.exclude: 'mlx5_0:2" + nothing,
                  "expect: 'mlx5_9" + nothing, "overrides: 'mlx5_0,netdev=nosuch" + nothing,
                  "the rule Mine: 'rxe0" + nothing});
}

TEST_CASE("the fabric reports each selector that matches nothing, once", "[config]") {
  FabricStory story(R"(
fabric: {expect: [{match: "leaf*", width: 4X}, {match: "core*", width: 4X}]}
overrides:
  - {match: "leaf1,leaf9", rules: {RdmaLinkErrors: {for: 1s}}}
  - {match: mlx5_0, rules: {RdmaPortDown: {for: 1s}}})");
  const std::string nothing = "' matches no node or port of the subnet";
  CHECK(worries_in(story.after(10min).timeline()) ==
        Sentences{"fabric.expect: 'core*" + nothing, "overrides: 'leaf9" + nothing});
}

TEST_CASE("a limit above 1 for a share is read as per cent", "[config]") {
  const Config config = config_of(R"(rules:
  RdmaPfcStorm: {critical: 90, warning: 0.8, info: 50%}
  RdmaLatencyDeviation: {warning: 2}
overrides: [{match: mlx5_0, rules: {RdmaEcnMarking: {warning: 5}}}]
custom_rules:
  - {warning: 20, name: Paused, counter: pfc_pause_sent_seconds, measure: rate}
  - {warning: 20, name: Waits, counter: port_xmit_wait, per: port_xmit_packets})");
  const HealthSettings& health = config.health;
  const RuleSettings storm = settings_for(rule_of(RuleId::PfcStorm), health);
  CHECK(std::array{storm.info, storm.warning, storm.critical} == std::array<Threshold, 3>{0.5, 0.8, 0.9});
  CHECK(settings_for(rule_of(RuleId::LatencyDeviation), health).warning == 2);
  CHECK(settings_for(rule_of(RuleId::EcnMarking), health, {.name = "mlx5_0"}, {}).warning == 0.05);
  CHECK(rule_of(health.custom_rules[0]).defaults.warning == 0.2);
  CHECK(rule_of(health.custom_rules[1]).defaults.warning == 20);
  REQUIRE(config.warnings.size() == 3);
  CHECK(config.warnings[1] ==
        "test.yaml:2: rules.RdmaPfcStorm.critical: this measure cannot exceed 1, so 90 is read as 90%; write "
        "it so");
  CHECK(config_of(config_to_yaml(config)).warnings.empty());
}

TEST_CASE("a setting that can have no effect loads, with a warning", "[config]") {
  const auto [setting, warning] = GENERATE(table<std::string, std::string>({
      {"rules: {RdmaPfcStorm: {critical: 150%}}", "150% is never reached"},
      {"rules: {RdmaSymbolErrors: {warning: 500}}", "500 is never reached"},
      {"rules: {RdmaPortDown: {critical: 2}}", "cannot exceed 1"},
      {"rules: {RdmaOptics: {critical: 3}}", "cannot exceed 2"},
      {"rules: {RdmaPortDown: {window: 1m}}", "window: this rule does not use"},
      {"rules: {RdmaLinkErrors: {min_count: 5}}", "min_count: this rule does not use"},
      {"rules: {RdmaSymbolErrors: {window: 1m, long_warning: 1e-13}}", "the long window is off"},
      {"overrides: [{match: mlx5_0}]", "names no rule"},
      {"rules: {RdmaRetransmits: {warning: 1}}", "1 means 100%"},
      {"rules: {RdmaSymbolErrors: {critical: 12}}", "a usual limit is 1e-12"},
      {"custom_rules: [{name: A, counter: port_rcv_errors, per: port_rcv_packets, critical: 5}]",
       "5 means 500%"},
      {"custom_rules: [{name: A, counter: port_rcv_errors, warning: off}]", "every threshold is off"},
      {"probe: {allow: [10.1.0.0/16]}", "without 'respond: true'"},
  }));
  const Sentences warnings = config_of(setting).warnings;
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring(warning));
}

TEST_CASE("a custom rule that the fabric could never run is refused", "[config]") {
  const auto refusal = [](const std::string& keys) {
    return parse_config("custom_rules: [{name: A, warning: 1, fabric: true, " + keys + "}]", "f")
        .error()
        .message;
  };
  CHECK_THAT(refusal("counter: out_of_buffer"), ContainsSubstring("the fabric cannot read out_of_buffer"));
  CHECK_THAT(refusal("counter: port_xmit_wait, measure: baseline_multiple"),
             ContainsSubstring("no usual rates"));
}

TEST_CASE("a line of the name map that cannot be right is read as it was meant, with a warning", "[config]") {
  const auto [line, warning] = GENERATE(table<std::string, std::string>({
      {"0x0002c90300a1b2c0 = leaf 1", "'='"},
      {"0x0002c90300a1b2c0=\"leaf 1\"", "'='"},
      {"0x0002c90300a1b2c0,leaf 1", "','"},
      {std::to_string(0x0002c90300a1b2c0) + " \"leaf 1\"", "decimal"},
      {"0x0002c90300a1b2c0 'leaf 1'", "other quotes"},
      {"0x0002c90300a1b2c0 “leaf 1”", "other quotes"},
      {"0x0002c90300a1b2c0 \"leaf 1\" rack 7", "closing quote"},
      {"0x0002c90300a1b2c0 \"leaf 1\"\n0002:c903:00a1:b2c0 \"leaf 2\"", "earlier line"},
  }));
  Sentences warnings;
  const auto names = fabric::parse_name_map("# site\n" + line, "map", warnings);
  REQUIRE(names);
  CHECK(names->at(Guid{0x0002c90300a1b2c0}) == "leaf 1");
  REQUIRE(warnings.size() == 1);
  CHECK_THAT(warnings[0], ContainsSubstring("map:") && ContainsSubstring(warning));
}

TEST_CASE("a name with a stray quote gets a warning", "[config]") {
  Sentences warnings;
  REQUIRE(fabric::parse_name_map("0x1 -> \"leaf1\"\n0x2 leaf2\"", "map", warnings));
  CHECK(warnings.size() == 2);
}

}  // namespace rdmawatch::test
