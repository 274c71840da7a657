// What each port is, and how ports compare, on the simulated real machines.
#include "rdmawatch/simulation/faults.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

using namespace script;
using Roles = std::map<std::string, int>;

Roles roles_on(machines::Builder machine) {
  Story story(machine, {});
  Roles roles;
  for (const Device* device : story.at(1min).health().node().devices()) {
    for (const auto& [number, port] : device->ports) ++roles[std::string(to_string(port.info.role))];
  }
  return roles;
}

Names warnings_after(machines::Builder machine, Duration at, Change change, const std::string& config = "") {
  return Story(machine, {{at, std::move(change)}}, config).at(at + 6min).warnings();
}

}  // namespace

// clang-format off
TEST_CASE("each demo machine raises what its faults should, and is silent when healthy", "[machines]") {
  std::map<std::string_view, Names> expected{
    {"ndr-node-faults", {"RdmaPortDown mlx5_1/1 critical", "RdmaLinkDegraded mlx5_2/1 warning", "RdmaDeviceMissing 0000:48:00.0 critical", "RdmaPcieDegraded mlx5_6 warning"}},
    {"b300-faults", {"RdmaPortDown mlx5_0/3 critical", "RdmaDeviceReset mlx5_2 warning", "RdmaConfigMismatch mlx5_5/9 warning"}},
    {"xdr-node-faults", {"RdmaPortDown mlx5_1/1 critical", "RdmaSymbolErrors mlx5_4/1 critical"}},
    {"socket-direct-faults", {"RdmaSymbolErrors mlx5_0/1 critical", "RdmaPcieDegraded mlx5_1 warning"}},
    {"cloud-guest-faults", {"RdmaPortDown mlx5_ib2/1 critical", "RdmaRetransmits mlx5_ib5/1 warning"}},
    {"efa-guest-faults", {"RdmaRetransmits rdmap16s0/1 warning", "RdmaDriverFault rdmap48s0 warning"}},
  };
  for (const Scenario& scenario : machine_scenarios()) {
    INFO(scenario.name);
    const NodeRuntime runtime = simulate_node(Config{}, scenario, story_start);
    auto alerts = runtime.engine->health().alerts();
    std::erase_if(alerts, [](const Alert& alert) { return alert.severity == Severity::Info; });
    CHECK(names_of(alerts) == expected[scenario.name]);
    if (scenario.name.ends_with("-faults")) continue;
    CHECK(runtime.engine->verdict(story_start).health == Health::Ok);
    for (const Diagnosis& diagnosis : diagnose(runtime.engine->health(), {}, 5min, story_start)) {
      INFO(diagnosis.device << ": " << diagnosis.conclusion.summary);
      CHECK(diagnosis.conclusion.trouble_class == "none");
    }
  }
}
// clang-format on

TEST_CASE("each port has the role of what it is", "[machines]") {
  CHECK(roles_on(machines::ndr_node) == Roles{{"rail", 9}, {"no_rdma", 2}});
  CHECK(roles_on(machines::b300) ==
        Roles{{"rail", 32}, {"representor", 64}, {"virtual_function", 8}, {"nvswitch_bridge", 4}});
  CHECK(roles_on(machines::xdr_node) == Roles{{"rail", 8}, {"plane", 32}});
  CHECK(roles_on(machines::socket_direct) == Roles{{"shared", 2}});
  CHECK(roles_on(machines::cloud_guest) == Roles{{"virtual_function", 9}});
  CHECK(roles_on(machines::efa_guest) == Roles{{"rail", 4}});
}

TEST_CASE("one cable is one alert, however many ports repeat it", "[machines]") {
  const auto [machine, port] =
      GENERATE(table<machines::Builder, std::string>({{machines::b300, "mlx5_3/3"},
                                                      {machines::b300, "mlx5_3/12"},
                                                      {machines::xdr_node, "mlx5_7/1"},
                                                      {machines::socket_direct, "mlx5_0/1"}}));
  CHECK(warnings_after(machine, 1min, cable_pulled(port)) == Names{"RdmaPortDown " + port + " critical"});
  CHECK(warnings_after(machine, 1min, cable_dying(port)) == Names{"RdmaSymbolErrors " + port + " critical"});
}

TEST_CASE("the halves of a shared port tell of its discards once, and fill it together", "[machines]") {
  const Change discards = all({lossless_discards("mlx5_0"), lossless_discards("mlx5_1")});
  CHECK(warnings_after(machines::socket_direct, 0s, discards) ==
        Names{"RdmaPacketLoss mlx5_0/1 sent warning"});
  Story full(machines::socket_direct, {{0s, all({carries("mlx5_0", 195), carries("mlx5_1", 195)})}});
  CHECK(full.at(2min).conclusion("mlx5_1").cause == "link_full");
}

TEST_CASE("the counters of a management card do not vouch for the rails", "[machines]") {
  Story story(machines::ndr_node, {{0s, [](SimulatedNode& node) {
                                      for (SimulatedDevice& device : node.devices) {
                                        if (device.port().ethtool.empty())
                                          device.port().pma = device.port().driver = {};
                                      }
                                    }}});
  CHECK(story.at(1min).runtime.engine->verdict(story.now).health == Health::Unknown);
}

TEST_CASE("planes and representors have no counters", "[machines]") {
  for (const machines::Builder machine : {machines::b300, machines::xdr_node}) {
    Story story(machine, {});
    for (const Device* device : story.at(1min).health().node().devices()) {
      for (const auto& [number, port] : device->ports)
        CHECK(port.counters.series().empty() == port.info.is_stand_in());
    }
  }
}

TEST_CASE("a sub-device that comes back under another number is not missing", "[machines]") {
  CHECK(warnings_after(machines::xdr_node, 1min, [](SimulatedNode& node) {
          node.device("smi2").register_anew();
          node.device("smi2").entry.name = "smi11";
        }).empty());
}

TEST_CASE("what carries no RDMA never pages", "[machines]") {
  const auto [fault, rule] = GENERATE(table<Change (*)(const std::string&), std::string>(
      {{cable_pulled, "RdmaPortDown"}, {cable_dying, "RdmaSymbolErrors"}, {card_lost, "RdmaDeviceMissing"}}));
  for (const auto& [machine, device, severity] : {std::tuple{&machines::ndr_node, "mlx5_9", " warning"},
                                                  std::tuple{&machines::b300, "mlx5_17", " warning"},
                                                  std::tuple{&machines::cloud_guest, "mlx5_an0", " info"}}) {
    const std::string alert = rule + " " + device + (fault == card_lost ? "" : "/1") + severity;
    Story story(machine, {{1min, fault(device)}});
    CHECK(story.at(3min).alerts().contains(alert));
    CHECK(story.warnings() == (alert.ends_with("info") ? Names{} : Names{alert}));
  }
}

TEST_CASE("a management port pages once it has carried RDMA, or is expected", "[machines]") {
  const Names page{"RdmaPortDown mlx5_9/1 critical"};
  CHECK(warnings_after(machines::ndr_node, 1min, cable_pulled("mlx5_9")) ==
        Names{"RdmaPortDown mlx5_9/1 warning"});
  CHECK(warnings_after(machines::ndr_node, 1min, cable_pulled("mlx5_9"), "expect: [{match: mlx5_9}]") ==
        page);
  CHECK(Story(machines::ndr_node,
              {{0s, jumps("mlx5_9", "port_xmit_packets", 1e6)}, {1min, cable_pulled("mlx5_9")}})
            .at(2min)
            .warnings() == page);
}

TEST_CASE("a host's virtual function that vanishes alerts only if the config names it", "[machines]") {
  CHECK(warnings_after(machines::b300, 1min, card_lost("mlx5_10")).empty());
  CHECK(warnings_after(machines::b300, 1min, card_lost("mlx5_10"), "devices: {virtual_functions: mlx5_10}") ==
        Names{"RdmaDeviceMissing mlx5_10 critical"});
}

TEST_CASE("a host's virtual function that carries RDMA is judged", "[machines]") {
  CHECK(warnings_after(machines::b300, 1min, timeouts_amid_traffic("mlx5_10")) ==
        Names{"RdmaRetransmits mlx5_10/1 warning"});
}

TEST_CASE("an expectation is met with or without counting planes and bridges", "[machines]") {
  const auto [machine, expect] = GENERATE(table<machines::Builder, std::string>(
      {{machines::xdr_node, "{match: '*', active_ports: 8}"},
       {machines::xdr_node, "{match: '*', active_ports: 40}"},
       {machines::b300, "{match: {role: rail}, active_ports: 32, rate: 200Gb/s}"},
       {machines::b300, "{match: mlx5_0/1}"},
       {machines::b300, "{match: {board_id: 'NVD*79'}, active_ports: 4}"},
       {machines::ndr_node, "{match: {hca_type: MT4129}, active_ports: 9}"}}));
  INFO(expect);
  CHECK(warnings_after(machine, 0s, all({}), "expect: [" + expect + "]").empty());
}

TEST_CASE("the odd one among like ports is named from the first start, until it is accepted", "[machines]") {
  const auto on_port = [](void (*change)(SimulatedDevice&)) {
    return Change([=](SimulatedNode& node) { change(node.device("mlx5_4")); });
  };
  const auto [machine, change, alert] = GENERATE_COPY(table<machines::Builder, Change, std::string>({
      {machines::ndr_node, lanes_lost("mlx5_4"), "RdmaLinkDegraded mlx5_4/1"},
      {machines::b300, lanes_lost("mlx5_4/6"), "RdmaLinkDegraded mlx5_4/6"},
      {machines::b300, mtu_lowered("mlx5_4/6"), "RdmaConfigMismatch mlx5_4/6"},
      {machines::b300, gid_moved("mlx5_4/6"), "RdmaConfigMismatch mlx5_4/6"},
      {machines::ndr_node, acs_switched_on("mlx5_4"), "RdmaConfigMismatch mlx5_4/1"},
      {machines::xdr_node, on_port([](SimulatedDevice& card) { card.info.firmware = "40.44.1"; }),
       "RdmaConfigMismatch mlx5_4/1"},
      {machines::b300, on_port([](SimulatedDevice& card) { card.info.firmware = "40.44.1"; }),
       "RdmaConfigMismatch mlx5_4/3"},
      {machines::xdr_node,
       on_port([](SimulatedDevice& card) { card.pcie.current = card.pcie.slot = PcieLink{32, 16}; }),
       "RdmaPcieDegraded mlx5_4"},
  }));
  Story story(machine, {{0s, change}});
  CHECK(story.at(7min).warnings() == Names{alert + " warning"});
  REQUIRE(story.runtime.engine->acknowledge("mlx5_4", story.now, {}));
  CHECK(story.at(14min).warnings().empty());
}

TEST_CASE("a subnet manager's failover does not make rails unlike", "[machines]") {
  const Change failover = [](SimulatedNode& node) { node.port("mlx5_4").status.sm_lid = Lid{7}; };
  CHECK(warnings_after(machines::ndr_node, 1min, all({failover, lanes_lost("mlx5_4")})) ==
        Names{"RdmaLinkDegraded mlx5_4/1 warning"});
}

TEST_CASE("a fault of a PCIe switch is told once, and names the switch", "[machines]") {
  const auto fault = GENERATE(pcie_switch_narrowed, pcie_switch_errors);
  Story story(machines::ndr_node, {{0s, fault("mlx5_3")}});
  REQUIRE(story.at(3min).warnings().size() == 1);
  CHECK_THAT(story.health().alerts().at(0).message, ContainsSubstring("0001:20:00.0"));
}

TEST_CASE("a dead switchdev uplink shows by what its wire has counted", "[machines]") {
  const Change unused = [](SimulatedNode& node) { node.port("mlx5_1/6").leave_unused(); };
  CHECK(Story(machines::b300, {{0s, unused}}).at(1min).warnings().empty());
  for (const char* name : {"tx_bytes_phy", "link_down_events_phy"}) {
    CHECK(Story(machines::b300, {{0s, all({unused, jumps("mlx5_1/6", name, 1)})}}).at(1min).warnings() ==
          Names{"RdmaPortDown mlx5_1/6 critical"});
  }
}

TEST_CASE("a dead rail shows by its LID or by its traffic counts", "[machines]") {
  const auto dead_with = [](Change trace) {
    return Story({{0s, all({[](SimulatedNode& node) {
                              node.port(infiniband).leave_unused();
                              node.port(roce).leave_unused();
                            },
                            std::move(trace)})}})
        .at(1min)
        .warnings();
  };
  CHECK(dead_with(all({})).empty());
  CHECK(dead_with([](SimulatedNode& node) { node.port(infiniband).status.lid = Lid{9}; }) ==
        Names{"RdmaPortDown mlx5_0/1 critical"});
  CHECK(dead_with(jumps(roce, "port_rcv_packets", 1e9)) == Names{"RdmaPortDown mlx5_4/1 critical"});
}

}  // namespace rdmawatch::test
