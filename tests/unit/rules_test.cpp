#include "support/catch.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::Names;
using test::Story;

namespace {

void unplug(SimulatedNode& node) {
  node.port("mlx5_0").set_state(LogicalState::Down, PhysicalState::Polling);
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

const std::string no_drop_rule;

}  // namespace

TEST_CASE("a port that goes down fires after `for` and clears after `clear_after`", "[health]") {
  Story story({{1min, unplug}, {3min, plug}}, no_drop_rule);
  CHECK(story.at(88s).alerts().empty());
  CHECK(story.at(96s).alerts() == Names{"RdmaPortDown mlx5_0/1 critical"});
  CHECK(story.monitor().alerts()[0].since - test::story_start.wall <= 64s);
  CHECK(story.at(7min + 55s).alerts().size() == 1);
  CHECK(story.at(8min + 6s).alerts().empty());
}

TEST_CASE("a port that was never up is no fault", "[health]") {
  CHECK(Story({{0s, unplug}}).at(20min).alerts().empty());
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

  const auto damage = [](SimulatedNode& node) { node.port("mlx5_0").pma["port_rcv_errors"].value += 1; };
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

TEST_CASE("overrides apply in order, to the ports that they match", "[health]") {
  const auto unplug_both = [](SimulatedNode& node) {
    unplug(node);
    node.port("mlx5_4").set_state(LogicalState::Down, PhysicalState::Disabled);
  };
  Story story({{1min, unplug_both}}, no_drop_rule + R"(
overrides:
  - {match: "*", rules: {RdmaPortDown: {enabled: false}}}
  - {match: {link_layer: Ethernet}, rules: {RdmaPortDown: {enabled: true, for: 0s, critical: off, warning: 1}}}
)");
  CHECK(story.at(2min).alerts() == Names{"RdmaPortDown mlx5_4/1 warning"});
}

TEST_CASE("the demo alerts from its first moment", "[health]") {
  const Rig rig = rig_scenario(Config{}, *find_scenario("default"), test::story_start);
  CHECK(test::names_of(rig.watch->monitor().alerts()) ==
        Names{"RdmaSymbolErrors mlx5_2/1 warning", "RdmaEcnMarking mlx5_5/1 warning",
              "RdmaPfcPauseGrowth mlx5_5/1 priority 3 received warning"});
}
