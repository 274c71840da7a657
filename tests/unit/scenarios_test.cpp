#include <algorithm>

#include "rdmawatch/node/diagnosis.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::Names;

namespace {

struct Expected {
  std::string scenario;
  Names alerts;
  std::string cause;  // of the one port that is not healthy
};

// clang-format off
const std::vector<Expected> faults{
  {"bad-cable", {"RdmaSymbolErrors mlx5_0/1 warning"}, "bad_cable"},
  {"dying-cable", {"RdmaSymbolErrors mlx5_0/1 critical"}, "bad_cable"},
  {"error-trickle", {"RdmaSymbolErrors mlx5_0/1 warning"}, "bad_cable"},
  {"roce-bad-cable", {"RdmaSymbolErrors mlx5_4/1 warning"}, "bad_cable"},
  {"pfc-mismatch", {"RdmaConfigMismatch mlx5_4/1 warning"}, "misconfiguration"},
  {"crc-errors", {"RdmaLinkErrors mlx5_4/1 warning"}, "bad_cable"},
  {"integrity-error", {"RdmaLinkErrors mlx5_0/1 warning"}, "bad_cable"},
  {"thin-margin", {"RdmaSignalDegraded mlx5_4/1 warning"}, "bad_cable"},
  {"weak-light", {"RdmaOptics mlx5_4/1 warning"}, "bad_cable"},
  {"upstream-corruption", {"RdmaPacketLoss mlx5_0/1 warning"}, "upstream_corruption"},
  {"port-down", {"RdmaPortDown mlx5_0/1 critical"}, "link_down"},
  {"dead-at-start", {"RdmaPortDown mlx5_0/1 critical"}, "link_down"},
  {"link-drop", {"RdmaLinkDowned mlx5_0/1 warning"}, "link_dropped"},
  {"flapping", {"RdmaPortFlapping mlx5_0/1 critical"}, "bad_cable"},
  {"retraining", {"RdmaPortFlapping mlx5_0/1 critical"}, "bad_cable"},
  {"no-subnet-manager", {"RdmaNoSubnetManager mlx5_0/1 critical"}, "no_subnet_manager"},
  {"device-missing", {"RdmaDeviceMissing mlx5_0 critical"}, "device_missing"},
  {"degraded-link", {"RdmaLinkDegraded mlx5_0/1 warning"}, "degraded_link"},
  {"degraded-pcie", {"RdmaPcieDegraded mlx5_4 warning"}, "degraded_pcie"},
  {"pcie-backpressure", {"RdmaPcieDegraded mlx5_4 warning", "RdmaPfcPauseGrowth mlx5_4/1 priority 3 sent warning"}, "degraded_pcie"},
  {"pcie-errors", {"RdmaPcieErrors mlx5_4 warning"}, "card_fault"},
  {"overheating", {"RdmaOverheating mlx5_0 critical"}, "card_fault"},
  {"driver-fault", {"RdmaDriverFault mlx5_0 critical"}, "card_fault"},
  {"bond-member-down", {"RdmaLinkDegraded mlx5_4/1 warning"}, "degraded_link"},
  {"incast", {"RdmaPacketLoss mlx5_4/1 warning", "RdmaEcnMarking mlx5_4/1 warning", "RdmaPfcPauseGrowth mlx5_4/1 priority 3 received warning"}, "congestion_loss"},
  {"path-loss", {"RdmaPacketLoss mlx5_4/1 warning", "RdmaRetransmits mlx5_4/1 warning"}, "path_loss"},
  {"lossless-discards", {"RdmaPacketLoss mlx5_4/1 priority 3 received critical"}, "local_discards"},
  {"slow-receiver", {"RdmaPfcPauseGrowth mlx5_4/1 priority 3 sent warning"}, "slow_receiver"},
  {"network-congestion", {"RdmaEcnMarking mlx5_4/1 warning", "RdmaPfcPauseGrowth mlx5_4/1 priority 3 received warning"}, "network_congestion"},
  {"ecn-off-on-switch", {"RdmaPfcPauseGrowth mlx5_4/1 priority 3 received warning"}, "ecn_not_working"},
  {"cnp-ignored", {"RdmaPfcPauseGrowth mlx5_4/1 priority 3 received warning"}, "ecn_not_working"},
  {"pfc-storm", {"RdmaPfcStorm mlx5_4/1 priority 3 sent critical"}, "slow_receiver"},
  {"storm-cut-off", {"RdmaPfcStorm mlx5_4/1 sent critical"}, "slow_receiver"},
  {"fabric-congestion", {"RdmaCongestion mlx5_0/1 warning"}, "network_congestion"},
  {"hung-device", {"RdmaSourceStale mlx5_0 warning"}, "unknown"},
  // No rule wakes anyone for these, but the diagnosis knows them.
  {"link-full", {}, "link_full"},
  {"uneven-bond", {}, "uneven_bond"},
  {"no-buffers", {}, "slow_receiver"},
  {"saturated", {"RdmaCounterSaturated mlx5_0/1 info"}, "unknown"},
};

const std::vector<std::pair<std::string, std::string>> benign{
  {"healthy", ""}, {"old-errors", ""}, {"counter-reset", ""}, {"driver-reload", ""}, {"wrap", ""}, {"reboot", ""},
  {"slow-training", ""}, {"rename", ""}, {"unused-port", "unused_port"}, {"failed-poll", ""}, {"clock-steps", ""},
  {"idle-marked", "idle"}, {"pause-burst", ""}, {"killed-job", "connections_given_up"}, {"collective", ""}, {"lossy-priority", ""},
  {"vf-into-pod", ""}, {"replaced-card", ""}, {"cloned-image", "unused_port"}, {"cloned-late-driver", "unused_port"}, {"quiet-month", ""},
};
// clang-format on

// Catch's --rng-seed plays every scenario under another load.
NodeRuntime play(const std::string& name) {
  Config config;
  config.health.filter.include = {{.pci = "18:00.*"}, {.pci = "58:00.*"}};
  const Scenario* scenario = find_scenario(name);
  REQUIRE(scenario != nullptr);
  return simulate_node(config, *scenario, test::story_start, Seed{Catch::rngSeed()});
}

std::vector<Diagnosis> unhealthy_ports(const NodeRuntime& runtime) {
  auto diagnoses = diagnose(runtime.engine->health(), {}, 5min, test::story_start);
  std::erase_if(diagnoses,
                [](const Diagnosis& diagnosis) { return diagnosis.conclusion.cause == "healthy"; });
  return diagnoses;
}

std::string causes_in(const NodeRuntime& runtime) {
  std::string causes;
  for (const Diagnosis& diagnosis : unhealthy_ports(runtime)) causes += diagnosis.conclusion.cause;
  return causes;
}

std::vector<Event> timeline(const NodeRuntime& runtime, EventKind kind) {
  runtime.engine->state().save(test::story_start);
  return *runtime.store->events({.kind = kind});
}

}  // namespace

TEST_CASE("each fault is caught by its rule alone, and diagnosed with evidence that agrees", "[scenarios]") {
  for (const Expected& expected : faults) {
    INFO(expected.scenario << ", seed " << Catch::rngSeed());
    const NodeRuntime runtime = play(expected.scenario);
    CHECK(test::names_of(runtime.engine->health().alerts()) == expected.alerts);
    CHECK(causes_in(runtime) == expected.cause);
    for (const Diagnosis& diagnosis : diagnose(runtime.engine->health(), {}, 5min, test::story_start)) {
      const Conclusion& conclusion = diagnosis.conclusion;
      INFO(conclusion.summary);
      const bool in_trouble = std::ranges::count(diagnosis.steps, Outcome::Trouble, &Step::outcome) > 0;
      if (!diagnosis.steps.empty()) CHECK(in_trouble == (conclusion.is_trouble() || conclusion.basis));
      if (conclusion.cause == "bad_cable" && conclusion.summary.find("symbol errors") != std::string::npos)
        CHECK(diagnosis.steps.front().measurements.front().outcome == Outcome::Trouble);
    }
  }
}

TEST_CASE("nothing benign ever raises a warning", "[scenarios]") {
  for (const auto& [scenario, cause] : benign) {
    INFO(scenario << ", seed " << Catch::rngSeed());
    const NodeRuntime runtime = play(scenario);
    for (const Event& event : timeline(runtime, EventKind::Alert)) {
      INFO(event.message);
      CHECK_FALSE(event.worrying);
    }
    CHECK(causes_in(runtime) == cause);
    if (scenario != "quiet-month") continue;
    // The initial one, and a weekly one on each of days 7 to 35.
    CHECK(runtime.store->baselines()->size() == 6);
  }
}

TEST_CASE("every scenario has an expectation", "[scenarios]") {
  const auto plain = std::ranges::count(all_scenarios(), &machines::plain, &Scenario::machine);
  CHECK(static_cast<std::size_t>(plain) == faults.size() + benign.size() + 1);
}

TEST_CASE("the benign scenarios really happen", "[scenarios]") {
  const auto story = [](const std::string& scenario, EventKind kind) {
    std::string text;
    for (const Event& event : timeline(play(scenario), kind)) text += event.message + "\n";
    return text;
  };
  CHECK_THAT(story("counter-reset", EventKind::Reset), ContainsSubstring("were reset"));
  CHECK(story("wrap", EventKind::Reset).empty());
  CHECK(story("link-drop", EventKind::Link) == "link drops between two polls: 1\n");
  CHECK_THAT(story("reboot", EventKind::Daemon), ContainsSubstring("after a reboot"));
  CHECK_THAT(story("cloned-image", EventKind::Daemon), ContainsSubstring("another machine"));
  CHECK_THAT(story("rename", EventKind::Device), ContainsSubstring("renamed from mlx5_0"));
  CHECK_THAT(story("vf-into-pod", EventKind::Device), ContainsSubstring("device removed"));
  CHECK_THAT(story("failed-poll", EventKind::Source), ContainsSubstring("readable again"));
  CHECK_THAT(story("killed-job", EventKind::Transport), ContainsSubstring("512"));
  CHECK_THAT(story("collective", EventKind::Alert), ContainsSubstring("firing: RdmaEcnMarking (info)"));
}

TEST_CASE("a few ignored notifications and missing buffers do not change the reference case", "[scenarios]") {
  Scenario noisy = *find_scenario("incast");
  noisy.steps.push_back({18min, [](SimulatedNode& node) {
                           node.port("mlx5_4").driver["rp_cnp_ignored"].value += 120;
                           node.port("mlx5_4").driver["out_of_buffer"].value += 2000;
                         }});
  CHECK(causes_in(simulate_node(test::config_of("devices: {include: mlx5_4}"), noisy, test::story_start)) ==
        "congestion_loss");
}

TEST_CASE("the reference case is congestion-induced loss, not a lack of bandwidth", "[scenarios]") {
  const Diagnosis diagnosis = unhealthy_ports(play("incast")).at(0);
  const Conclusion& conclusion = diagnosis.conclusion;
  CHECK(conclusion.trouble_class == "loss");
  CHECK_FALSE(conclusion.physical);
  CHECK_THAT(conclusion.summary, ContainsSubstring("incast or uneven hashing") &&
                                     ContainsSubstring("dropped on a switch") &&
                                     ContainsSubstring("down from"));
  CHECK_THAT(conclusion.next_step,
             ContainsSubstring("A faster link would not help") && ContainsSubstring("egress queue drops"));

  std::map<std::string, double> values;
  std::string outcomes;
  for (const Step& step : diagnosis.steps) {
    outcomes += step.name + "=" + std::string(to_string(step.outcome())) + " ";
    for (const Measurement& measurement : step.measurements)
      values[measurement.name] = measurement.value.value_or(-1);
  }
  CHECK(outcomes == "physical=fine loss=trouble congestion=trouble latency=unmeasured bandwidth=fine ");
  CHECK(values["sequence errors"] == Approx(2e-4).epsilon(0.02));
  CHECK(values["ECN marks"] == Approx(0.08).epsilon(0.02));
  CHECK(values["discards by this port"] == 0);
  const std::string before = conclusion.summary.substr(conclusion.summary.find("down from") + 10);
  CHECK(std::stod(before) == Approx(90).epsilon(0.02));
  CHECK(values["throughput"] == Approx(15e9).epsilon(0.05));
}
