#include "rdmawatch/node/diagnosis.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::Names;
using test::Story;

namespace {

void unplug(SimulatedNode& node) {
  node.port("mlx5_0").set_state(LogicalState::Down, PhysicalState::Polling);
}

void never_cabled(SimulatedNode& node) {
  node.port("mlx5_0").leave_unused();
}

void neither_cabled(SimulatedNode& node) {
  never_cabled(node);
  node.port("mlx5_4").leave_unused();
}

void plug(SimulatedNode& node) {
  node.port("mlx5_0").restore_link();
}

auto symbol_errors(double count) {
  return [count](SimulatedNode& node) { node.port("mlx5_0").pma["symbol_error"].value += count; };
}

auto mark(double share) {
  return [share](SimulatedNode& node) {
    SimulatedPort& port = node.port("mlx5_4");
    port.driver["np_ecn_marked_roce_packets"].per_second = share * port.packets_per_second();
  };
}

auto pause(double frames_per_second, double share) {
  return [=](SimulatedNode& node) {
    node.port("mlx5_4").wire()["rx_prio3_pause"].per_second = frames_per_second;
    node.port("mlx5_4").wire()["rx_prio3_pause_duration"].per_second = share * 1e6;
  };
}

// The alerts of a daemon that has been watching for `past`.
Names alerts_after(Duration past, std::vector<ScenarioStep> steps, std::vector<Disturbance> disturbances) {
  const Config config = test::config_of(
      "devices: {include: mlx5_0}\nintervals: {state: 5m, counters: 5m, ethtool: 1h, inventory: 1h, optics: "
      "1h, dcb: 1h}");
  const Scenario scenario{"test", "", past, std::move(steps), std::move(disturbances)};
  return test::names_of(simulate_node(config, scenario, test::story_start).engine->health().alerts());
}

const std::string no_drop_rule = "rules: {RdmaLinkDowned: {enabled: false}}";

}  // namespace

TEST_CASE("a port that goes down fires after `for` and clears after `clear_after`", "[health]") {
  Story story({{1min, unplug}, {3min, plug}});
  CHECK(story.at(88s).alerts().empty());
  CHECK(story.at(96s).alerts() == Names{"RdmaPortDown mlx5_0/1 critical"});
  CHECK(story.health().alerts()[0].since - test::story_start.wall <= 64s);
  CHECK(story.at(7min + 55s).alerts().size() == 1);
  CHECK(story.at(8min + 6s).alerts().empty());
}

TEST_CASE("a port that was never up is no fault", "[health]") {
  CHECK(Story({{0s, never_cabled}}).at(20min).alerts().empty());
}

TEST_CASE("an unreadable state resolves no alert", "[health]") {
  const auto blind = [](SimulatedNode& node) {
    node.device("mlx5_0").failing[Source::State] = true;
    plug(node);
  };
  Story story({{1min, unplug}, {2min, blind}});
  CHECK(story.at(30min).alerts().contains("RdmaPortDown mlx5_0/1 critical"));
  CHECK_THAT(story.metrics(), !ContainsSubstring(R"(rdmawatch_port_up{device="mlx5_0")"));
}

TEST_CASE("symbol errors are judged as a bit error ratio", "[health]") {
  CHECK(Story({{0s, symbol_errors(5000)}}).at(5min).alerts().empty());
  CHECK(Story({{1min, symbol_errors(2)}}).at(5min).alerts().empty());
  CHECK(Story({{1min, symbol_errors(3)}}).at(2min).alerts() == Names{"RdmaSymbolErrors mlx5_0/1 warning"});
  CHECK(Story({{1min, symbol_errors(287)}}).at(2min).alerts() == Names{"RdmaSymbolErrors mlx5_0/1 warning"});
  CHECK(Story({{1min, symbol_errors(289)}}).at(2min).alerts() == Names{"RdmaSymbolErrors mlx5_0/1 critical"});
  CHECK(Story({{1min, symbol_errors(3)}}).at(19min).alerts().empty());

  const auto damage = [](SimulatedNode& node) { node.port("mlx5_0").pma["port_rcv_errors"].value += 10; };
  CHECK(Story({{1min, symbol_errors(3)}, {1min, damage}}).at(2min).alerts() ==
        Names{"RdmaSymbolErrors mlx5_0/1 critical"});
}

TEST_CASE("a trickle of symbol errors is caught by the long window", "[health]") {
  const auto trickle = [](SimulatedNode& node) {
    node.port("mlx5_0").pma["symbol_error"].per_second = 1.0 / 600;
  };
  Story story({{0s, trickle}}, "intervals: {state: 1m, counters: 1m, ethtool: 5m, inventory: 5m}");
  CHECK(story.at(5h).alerts().empty());
  CHECK(story.at(7h).alerts() == Names{"RdmaSymbolErrors mlx5_0/1 warning"});
}

TEST_CASE("restarts neither end nor prolong an alert from the long window", "[health]") {
  const std::vector<Disturbance> restarts{{20min, 1min}, {12h, 1min}};
  CHECK(alerts_after(22h, {{12min, symbol_errors(500)}}, restarts) ==
        Names{"RdmaSymbolErrors mlx5_0/1 warning"});
  CHECK(alerts_after(25h, {{12min, symbol_errors(500)}}, restarts).empty());
  CHECK(alerts_after(1h, {{12min, symbol_errors(5)}}, {restarts[0]}).empty());
}

TEST_CASE("a driver fault stays for its window across a restart", "[health]") {
  const std::vector<Disturbance> fault_and_restart{{.after = 10min, .driver_message = "health compromised"},
                                                   {20min, 1min}};
  CHECK(alerts_after(65min, {}, fault_and_restart) == Names{"RdmaDriverFault mlx5_0 critical"});
  CHECK(alerts_after(85min, {}, fault_and_restart).empty());
}

TEST_CASE("a reboot ends a driver fault but not the errors of a cable; a new card ends both", "[health]") {
  const std::vector<Disturbance> fault_and_restart{{.after = 10min, .driver_message = "health compromised"},
                                                   {20min, 1min}};
  const ScenarioStep errors{12min, symbol_errors(500)};
  const ScenarioStep reboot{20min + 30s, [](SimulatedNode& node) { node.host.boot_id += "+"; }};
  const ScenarioStep swap{20min + 30s,
                          [](SimulatedNode& node) { node.device("mlx5_0").entry.guid = Guid{7}; }};
  CHECK(alerts_after(65min, {errors, reboot}, fault_and_restart) ==
        Names{"RdmaSymbolErrors mlx5_0/1 warning"});
  CHECK(alerts_after(65min, {errors, swap}, fault_and_restart).empty());
}

TEST_CASE("ECN marking must last, and is graded by its share", "[health]") {
  CHECK(Story({{1min, mark(0.5)}, {3min, mark(0)}}).at(10min).alerts().empty());
  Story story({{1min, mark(0.03)}, {10min, mark(0.08)}});
  CHECK(story.at(9min).alerts() == Names{"RdmaEcnMarking mlx5_4/1 info"});
  CHECK(story.at(14min).alerts() == Names{"RdmaEcnMarking mlx5_4/1 info"});
  CHECK(story.at(17min).alerts() == Names{"RdmaEcnMarking mlx5_4/1 warning"});
}

TEST_CASE("pauses must grow in every minute of the window", "[health]") {
  CHECK(Story({{6min, pause(9000, 0.5)}, {8min, pause(0, 0)}}).at(10min).alerts().empty());
  CHECK(Story({{1min, pause(10, 0.001)}}).at(7min).alerts() ==
        Names{"RdmaPfcPauseGrowth mlx5_4/1 priority 3 received info"});
  CHECK(Story({{1min, pause(10, 0.07)}}).at(7min).alerts() ==
        Names{"RdmaPfcPauseGrowth mlx5_4/1 priority 3 received warning"});
}

TEST_CASE("without a duration counter, pauses are judged by their rate", "[health]") {
  const auto frames_only = [](SimulatedNode& node) {
    node.port("mlx5_4").wire().erase("tx_prio3_pause_duration");
    node.port("mlx5_4").wire()["tx_prio3_pause"].per_second = 1200;
  };
  CHECK(Story({{0s, frames_only}}).at(6min).alerts() ==
        Names{"RdmaPfcPauseGrowth mlx5_4/1 priority 3 sent warning"});
}

TEST_CASE("the rule and the diagnosis both fall back to the pause counter that a NIC has", "[health]") {
  const auto [lacking, value] =
      GENERATE(std::pair{"rx_prio3_pause", 0.2}, std::pair{"rx_prio3_pause_duration", 1200.0});
  const auto remove = [name = lacking](SimulatedNode& node) { node.port("mlx5_4").wire().erase(name); };
  Story story({{0s, pause(1200, 0.2)}, {0s, remove}});
  CHECK(story.at(6min).alerts() == Names{"RdmaPfcPauseGrowth mlx5_4/1 priority 3 received warning"});
  const auto found =
      diagnose(story.health(), {.name = "mlx5_4"}, 5min, story.now).at(0).steps.at(2).measurements.at(1);
  CHECK(found.name == "pauses received");
  CHECK(found.value.value_or(0) == Approx(value).epsilon(0.01));
}

TEST_CASE("overrides apply in order, to the ports that they match", "[health]") {
  Story story({{1min, neither_cabled}}, no_drop_rule + R"(
overrides:
  - {match: "*", rules: {RdmaPortDown: {enabled: false}}}
  - {match: {link_layer: Ethernet}, rules: {RdmaPortDown: {enabled: true, for: 0s, critical: off, warning: 1}}}
)");
  CHECK(story.at(2min).alerts() == Names{"RdmaPortDown mlx5_4/1 warning"});
}

TEST_CASE("the demo alerts from its first moment", "[health]") {
  const NodeRuntime runtime = simulate_node(Config{}, *find_scenario("default"), test::story_start);
  CHECK(test::names_of(runtime.engine->health().alerts()) ==
        Names{"RdmaSymbolErrors mlx5_2/1 warning", "RdmaEcnMarking mlx5_5/1 warning",
              "RdmaPfcPauseGrowth mlx5_5/1 priority 3 received warning"});
}

TEST_CASE("a burst that saturates the counter is an alert, not a blind spot", "[health]") {
  Story story({{1min, symbol_errors(1e6)}});
  CHECK(story.at(2min).alerts() ==
        Names{"RdmaSymbolErrors mlx5_0/1 critical", "RdmaCounterSaturated mlx5_0/1 info"});
  CHECK_THAT(story.health().alerts()[0].message, ContainsSubstring("At least 65535"));
}

TEST_CASE("symbol errors count although the rate is unreadable", "[health]") {
  const auto no_rate = [](SimulatedNode& node) { node.port("mlx5_0").status.link_rate.reset(); };
  CHECK(Story({{0s, no_rate}, {1min, symbol_errors(9000)}}).at(2min).alerts() ==
        Names{"RdmaSymbolErrors mlx5_0/1 critical"});
}

TEST_CASE("an unreadable link layer does not make a dead port an unused one", "[health]") {
  const auto layer = [](LinkLayer value) {
    return [value](SimulatedNode& node) { node.port("mlx5_0").info.link_layer = value; };
  };
  Story story({{1min, unplug}, {3min, layer(LinkLayer::Unknown)}, {4min, layer(LinkLayer::InfiniBand)}});
  CHECK(story.at(15min).alerts() == Names{"RdmaPortDown mlx5_0/1 critical"});
}

TEST_CASE("time in the dark does not count towards `for`", "[health]") {
  const auto blind = [](bool failing) {
    return [failing](SimulatedNode& node) { node.device("mlx5_0").failing[Source::State] = failing; };
  };
  Story story({{1min, unplug}, {65s, blind(true)}, {100s, blind(false)}});
  CHECK(story.at(115s).alerts().empty());
  CHECK(story.at(130s).alerts().size() == 1);
}

TEST_CASE("a device that is away for a moment keeps its alerts", "[health]") {
  const auto present = [](bool is) {
    return [is](SimulatedNode& node) { node.device("mlx5_0").present = is; };
  };
  Story story({{1min, symbol_errors(500)}, {2min, present(false)}, {130s, present(true)}});
  CHECK(story.at(8min).alerts() == Names{"RdmaSymbolErrors mlx5_0/1 critical"});
}

TEST_CASE("a flap alert is held from the last drop", "[health]") {
  Story story({{1min, unplug}, {65s, plug}, {2min, unplug}, {125s, plug}, {9min, unplug}, {545s, plug}},
              "rules: {RdmaPortFlapping: {window: 10m, clear_after: 0s}}");
  CHECK(story.at(3min).alerts() == Names{"RdmaLinkDowned mlx5_0/1 warning"});
  CHECK(story.at(18min).alerts() == Names{"RdmaPortFlapping mlx5_0/1 critical"});
  CHECK(story.at(20min).alerts().empty());
}

TEST_CASE("an outage is not told again as a drop", "[health]") {
  CHECK(Story({{1min, unplug}, {3min, plug}}).at(10min).alerts().empty());
}

TEST_CASE("a bond member's training errors belong to its drop, and its ratio to its own speed", "[health]") {
  const auto active_backup = [](SimulatedNode& node) {
    SimulatedPort& port = node.port("mlx5_4");
    port.info.members = {"eth4", "eth8"};
    port.status.members = {{"eth4", true}, {"eth8", true}};
    port.ethtool["eth8"] = port.ethtool["eth4"];
    port.info.netdev = "bond0";
  };
  const auto member = [](bool up, double errors) {
    return [=](SimulatedNode& node) {
      node.port("mlx5_4").status.members[1].up = up;
      node.port("mlx5_4").ethtool["eth8"]["rx_pcs_symbol_err_phy"].value += errors;
    };
  };
  Story story(
      {{0s, active_backup}, {1min, member(false, 0)}, {2min, member(true, 400)}, {9min, member(true, 40)}});
  CHECK(story.at(8min).alerts().empty());
  CHECK(story.at(10min).alerts() == Names{"RdmaSymbolErrors mlx5_4/1 eth8 warning"});
}

TEST_CASE("`expect` names the dead port when it can, and the candidates when it cannot", "[health]") {
  const auto alerts = [](const std::function<void(SimulatedNode&)>& start, const std::string& entry) {
    return Story({{0s, start}}, "expect: [" + entry + "]").at(2min).alerts();
  };
  CHECK(alerts(never_cabled, "{match: 'mlx5_*', active_ports: 1}").empty());
  CHECK(alerts(never_cabled, "{match: 'mlx5_*', active_ports: 2}") ==
        Names{"RdmaPortDown mlx5_0/1 critical"});
  CHECK(alerts(neither_cabled, "{match: 'mlx5_*', active_ports: 1}") ==
        Names{"RdmaPortDown mlx5_* critical"});
  CHECK(alerts(plug, "{match: 'mlx5_*', active_ports: 3}") == Names{"RdmaDeviceMissing mlx5_* critical"});
  CHECK(alerts(plug, "{match: irdma0}") == Names{"RdmaDeviceMissing irdma0 critical"});
  CHECK(alerts(plug, "{rate: 400G, pcie: 32GT/s x16}") ==
        Names{"RdmaLinkDegraded mlx5_4/1 warning", "RdmaPcieDegraded mlx5_4 warning"});
}

TEST_CASE("`expect` entries that overlap give one alert for one fault", "[health]") {
  const auto story = [](const std::function<void(SimulatedNode&)>& start, const std::string& entries) {
    return std::move(Story({{0s, start}}, "expect: [" + entries + "]").at(2min));
  };
  const std::string three = "{match: 'mlx5_*', active_ports: 3}";
  const Names missing{"RdmaDeviceMissing mlx5_* critical"};
  const Story named = story(plug, three + ", {match: mlx5_7}");
  REQUIRE(named.alerts() == missing);
  CHECK(named.health().alerts()[0].message ==
        "Ports that match mlx5_*: 3 expected, 2 found. Ports that match mlx5_7: 1 expected, 0 found.");
  CHECK(story(plug, three + ", {match: {link_layer: Ethernet}, active_ports: 2}").alerts() == missing);
  CHECK(story(plug, three + ", " + three).alerts() == missing);
  CHECK(story(plug, three + ", {match: irdma0}").alerts() ==
        Names{"RdmaDeviceMissing mlx5_* critical", "RdmaDeviceMissing irdma0 critical"});

  CHECK(story(plug, "{match: {link_layer: InfiniBand}, active_ports: 2}, {match: irdma0}").alerts() ==
        Names{"RdmaDeviceMissing link_layer=InfiniBand critical", "RdmaDeviceMissing irdma0 critical"});

  const std::string one = "{match: 'mlx5_*', active_ports: 1}";
  CHECK(story(neither_cabled, one + ", {match: 'mlx5_[04]', active_ports: 1}").alerts() ==
        Names{"RdmaPortDown mlx5_* critical"});
  CHECK(story(neither_cabled, one + ", {match: mlx5_0}").alerts() == Names{"RdmaPortDown mlx5_0/1 critical"});
}

TEST_CASE("ack retires a port until it is up again", "[health]") {
  Story story({{1min, unplug}, {20min, plug}, {21min, unplug}});
  story.at(3min);
  CHECK(story.runtime.engine->change_health()
            .acknowledge({.name = "mlx5_0", .port = PortNumber{1}}, story.now)
            ->cleared.size() == 1);
  CHECK(story.at(19min).alerts().empty());
  CHECK(story.at(22min).alerts() == Names{"RdmaPortDown mlx5_0/1 critical"});
}

TEST_CASE("ack names an unknown port as it was typed", "[health]") {
  Story story({});
  const auto done =
      story.at(5s).runtime.engine->change_health().acknowledge(*parse_selector("mlx5_0/7"), story.now);
  REQUIRE_FALSE(done);
  CHECK(done.error().message == "no watched device or port matches mlx5_0/7");
  CHECK(done.error().code == ENOENT);
}

TEST_CASE("custom rules measure growth, rate and ratio", "[health]") {
  Story story({{0s, mark(0.004)}, {0s, pause(50, 0)}}, R"(
rules: {RdmaPfcPauseGrowth: {enabled: false}}
custom_rules:
  - {name: Growth, counter: rx_prio3_pause, window: 1m, warning: 2500, critical: 3500}
  - {name: Rate, counter: rdmawatch_pfc_pause_frames_received_total, measure: rate, info: 45, warning: 55}
  - {name: Ratio, counter: ecn_marked_packets, per: port_receive_packets, warning: 0.35%, critical: 0.45%}
  - {name: Elsewhere, match: mlx5_0, counter: ecn_marked_packets, warning: 1}
)");
  CHECK(story.at(3min).alerts() == Names{"Growth mlx5_4/1 priority 3 warning",
                                         "Rate mlx5_4/1 priority 3 info", "Ratio mlx5_4/1 warning"});
}

TEST_CASE("a custom rule on a statistic that no port has says so once", "[health]") {
  const auto vendor_counter = [](SimulatedNode& node) {
    node.port("mlx5_4").driver["widget_stalls"].value = 1;
  };
  Story story({{0s, vendor_counter}}, R"(
custom_rules:
  - {name: Right, counter: "driver_stat:widget_stalls", warning: 1}
  - {name: Typo, counter: "driver_stat:widget_stals", warning: 1}
  - {name: Known, counter: cnp_sent, per: "driver_stat:rp_cnp_handled", warning: 1}
  - {name: Wire, counter: "ethtool_stat:no_such", warning: 1}
  - {name: OtherNodes, match: irdma0, counter: "driver_stat:theirs", warning: 1}
)");
  story.at(10min).runtime.engine->state().save(story.now);
  std::multiset<std::string> said;
  for (const Event& event : story.runtime.store->events({}).value_or({})) {
    if (event.worrying) said.insert(event.message);
  }
  CHECK(said ==
        std::multiset<std::string>{"the rule Typo cannot fire: none of its ports has "
                                   "driver_stat:widget_stals; the nearest is 'widget_stalls'",
                                   "the rule Known cannot fire: none of its ports has "
                                   "driver_stat:rp_cnp_handled; the catalog has it as cnp_handled",
                                   "the rule Wire cannot fire: none of its ports has ethtool_stat:no_such",
                                   "the rule OtherNodes: 'irdma0' matches no device or port of this node"});
}

TEST_CASE("what is usual takes a day to learn, and does not learn from an alert", "[health]") {
  Story story({{0s, mark(0.001)}, {2h, mark(0.005)}, {3h, mark(0.001)}, {31h, mark(0.005)}}, R"(
intervals: {state: 10m, counters: 10m, ethtool: 1h, inventory: 1h, optics: 1h, resources: 1h}
custom_rules: [{name: Unusual, counter: ecn_marked_packets, measure: baseline_multiple, info: 3}]
)");
  CHECK(story.at(3h).alerts().empty());
  CHECK(story.at(30h + 30min).alerts().empty());
  CHECK(story.at(70h).alerts() == Names{"Unusual mlx5_4/1 info"});
}

TEST_CASE("each path learns its usual round trip unless that path deviates", "[health]") {
  const bool enabled = GENERATE(true, false);
  Story story({}, std::string("probe: {learn: 1m}\nrules: {RdmaLatencyDeviation: {window: 4s, enabled: ") +
                      (enabled ? "true}}" : "false}}"));
  for (Duration elapsed = 4s; elapsed < 4min; elapsed += 4s) {
    ProbeReport report{{{"192.0.2.9", "192.0.2.1", "mlx5_0", PortNumber{1}},
                        {"192.0.2.9", "192.0.2.2", "mlx5_4", PortNumber{1}}}};
    report.paths[0].tallies[Service::Reliable] = {1, 0, {100us}};
    report.paths[1].tallies[Service::Reliable] = {1, 0, {elapsed < 2min ? 100us : 900us}};
    story.at(elapsed).runtime.engine->change_health().apply(report, test::story_start + elapsed);
  }
  const Probes& probes = story.health().probes();
  CHECK(probes.usual("192.0.2.9 from 192.0.2.1", 3min).has_value());
  CHECK(probes.usual("192.0.2.9 from 192.0.2.2", 3min).has_value() == !enabled);
  CHECK((probes.usual("192.0.2.9 from 192.0.2.2", 1min) > 400us) == !enabled);
}

TEST_CASE("a stuck discard counter does not hold an alert on sequence errors", "[health]") {
  const auto stuck = [](SimulatedNode& node) { node.port("mlx5_0").pma["port_xmit_discards"].value = 65535; };
  Story story({{0s, stuck}, {1min, [](SimulatedNode& node) {
                               node.port("mlx5_0").driver["out_of_sequence"].value += 1e6;
                             }}});
  CHECK(story.at(2min).alerts().contains("RdmaPacketLoss mlx5_0/1 warning"));
  CHECK(story.at(13min).alerts() == Names{"RdmaCounterSaturated mlx5_0/1 info"});
}

TEST_CASE("old symbol errors do not hide new damage", "[health]") {
  Story story({{1min, symbol_errors(50)}, {20min, [](SimulatedNode& node) {
                                             node.port("mlx5_0").pma["port_rcv_errors"].value += 5000;
                                           }}});
  CHECK(story.at(21min).alerts().contains("RdmaLinkErrors mlx5_0/1 warning"));
}

TEST_CASE("a cable that fails and then dies is one alert", "[health]") {
  CHECK(Story({{1min, symbol_errors(500)}, {2min, unplug}}).at(3min).alerts() ==
        Names{"RdmaPortDown mlx5_0/1 critical"});
}

TEST_CASE("a port without a subnet manager that loses its link is never without an alert", "[health]") {
  const auto init = [](SimulatedNode& node) {
    node.port("mlx5_0").set_state(LogicalState::Init, PhysicalState::LinkUp);
  };
  Story story({{0s, init}, {2min, unplug}});
  CHECK(story.at(2min + 20s).alerts() == Names{"RdmaNoSubnetManager mlx5_0/1 critical"});
  CHECK(story.at(3min).alerts() == Names{"RdmaPortDown mlx5_0/1 critical"});
}

TEST_CASE("a ratio of two rare counters has no traffic floor", "[health]") {
  const auto ignore_half = [](SimulatedNode& node) {
    for (const char* name : {"rp_cnp_ignored", "rp_cnp_handled"})
      node.port("mlx5_4").driver[name].per_second = 400;
  };
  Story story({{0s, ignore_half}},
              "custom_rules: [{name: Deaf, counter: cnp_ignored, per: cnp_handled, warning: 0.1}]");
  CHECK(story.at(1min).alerts() == Names{"Deaf mlx5_4/1 warning"});
}

TEST_CASE("a port without PFC raises no alert until it sends RDMA packets", "[health]") {
  Story story({{0s,
                [](SimulatedNode& node) {
                  SimulatedPort& port = node.port("mlx5_4");
                  port.flow_control = {.host = {Priorities{}}};
                  port.carry({});
                }},
               {20min, [](SimulatedNode& node) { node.port("mlx5_4").carry(BitRate::gigabits(1)); }}});
  CHECK(story.at(19min).alerts().empty());
  CHECK(story.at(27min).alerts() == Names{"RdmaConfigMismatch mlx5_4/1 warning"});
}
