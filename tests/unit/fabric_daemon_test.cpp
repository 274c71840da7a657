#include "rdmawatch/outputs/fabric.hpp"
#include "support/catch.hpp"
#include "support/fabric_story.hpp"

namespace rdmawatch::test {

TEST_CASE("the fabric daemon sweeps every 30 s and discovers every 5 min", "[fabric]") {
  FabricStory story;
  CHECK(story.after(20min - 1s).alerts().empty());
  CHECK(story.health().statistics().sweeps == 40);
  CHECK(story.health().statistics().discoveries == 4);
}

TEST_CASE("a host that reboots raises nothing in the fabric, and a flapping one does", "[fabric]") {
  using enum fabric::Pma;
  FabricStory story;
  story.counter("host1-1", 1, TransmitData) = 1'000'000;
  story.after(2min);
  story.counter("leaf1", 1, LinkDowned) = 3;
  story.counter("leaf1", 1, TransmitDiscards) = 5000;
  story.counter("host1-1", 1, TransmitData) = 10;
  story.counter("host1-1", 1, LinkDowned) = 2;
  story.after(20s);
  story.counter("leaf1", 1, SymbolErrors) = 900;
  CHECK(story.after(10min).alerts().empty());

  story.counter("host1-1", 1, LinkDowned) += 3;
  story.counter("spine", 2, LinkDowned) += 1;
  CHECK(story.after(1min).alerts() == Names{"RdmaPortFlapping leaf1/1 link_flapping critical",
                                            "RdmaLinkDowned leaf2/3 link_downed warning"});
  CHECK(story.after(70min).alerts().empty());
}

TEST_CASE("an alert of the fabric outlasts a time in which its port cannot be read", "[fabric]") {
  FabricStory story;
  story.after(1min);
  story.counter("host2-2", 1, fabric::Pma::ReceiveErrors) = 50;
  CHECK(story.after(1min).alerts() == Names{"RdmaLinkErrors leaf2/2 link_errors warning"});

  story.subnet.broken = Error{"the adapter is gone"};
  CHECK(story.after(1h).alerts().size() == 2);
  CHECK(story.alerts().contains("RdmaLinkErrors leaf2/2 link_errors warning"));
  const std::string metrics = FabricMetrics(story.health(), story.now()).render();
  CHECK_THAT(metrics,
             ContainsSubstring("rdmawatch_fabric_up 0") && !ContainsSubstring("rdmawatch_fabric_port_"));

  story.subnet.broken.reset();
  CHECK(story.after(6min).alerts().empty());
}

TEST_CASE("neither a counter that sticks nor a silent switch on the way resolves an alert", "[fabric]") {
  FabricStory story;
  story.after(1min);
  story.counter("host2-2", 1, fabric::Pma::ReceiveErrors) = 500;
  story.after(1min);
  if (GENERATE(true, false)) {
    story.subnet["leaf2"].silent = true;
  } else {
    story.counter("host2-2", 1, fabric::Pma::ReceiveErrors) = 70'000;
  }
  CHECK(story.after(1h).alerts().contains("RdmaLinkErrors leaf2/2 link_errors warning"));
}

TEST_CASE("a lost switch stays lost while the switch that would show it is silent", "[fabric]") {
  FabricStory story;
  story.after(1min).subnet.unplug("spine", 2);
  const std::string lost = "RdmaFabricSwitchDown leaf2 switch_down critical";
  REQUIRE(story.after(2min).alerts().contains(lost));
  story.subnet["spine"].silent = true;
  CHECK(story.after(30min).alerts().contains(lost));

  story.subnet["spine"].silent = false;
  story.subnet.plug("spine", 2, "leaf2", 3);
  CHECK(story.after(30min).alerts().empty());
}

TEST_CASE("an isolated node stays so while the subnet administrator is silent", "[fabric]") {
  FabricStory story;
  story.after(1min).subnet.unplug("leaf1", 1);
  const Names isolated{"RdmaFabricNodeSilent host1-1 isolated_node warning"};
  REQUIRE(story.after(30min).alerts() == isolated);
  story.subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Administrator) reply.clear();
  };
  CHECK(story.after(30min).alerts() == isolated);

  story.subnet.plug("leaf1", 1, "host1-1", 1);
  CHECK(story.after(30min).alerts().empty());
}

TEST_CASE("a flood of faults raises a limited number of alerts, and resolves none", "[fabric]") {
  FabricStory story("", 20, 30);
  story.after(15min).counter("host20-30", 1, fabric::Pma::ReceiveErrors) = 50;
  const std::string first = "RdmaLinkErrors leaf20/30 link_errors warning";
  REQUIRE(story.after(1min).alerts() == Names{first});

  for (FakeNode& node : story.subnet.nodes) node.ports[1].counters[fabric::Pma::ReceiveErrors] += 50;
  CHECK(story.after(7min).alerts().contains(first));
  CHECK(story.alerts().size() == 500);
  CHECK(story.health().findings().size() > 600);
}

TEST_CASE("an override that names a host times the alerts of its cable", "[fabric]") {
  FabricStory story("overrides: [{match: host1-1, rules: {RdmaLinkErrors: {for: 4m, clear_after: 1h}}}]");
  story.after(1min).counter("host1-1", 1, fabric::Pma::ReceiveErrors) = 50;
  CHECK(story.after(3min).alerts().empty());
  CHECK(story.after(1h).alerts() == Names{"RdmaLinkErrors leaf1/1 link_errors warning"});
  CHECK(story.after(15min).alerts().empty());
}

TEST_CASE("a drop that was counted just before its switch was missed is no alert of its own", "[fabric]") {
  FabricStory story;
  story.after(2min).counter("spine", 2, fabric::Pma::LinkDowned) = 1;
  for (int second = 0; second < 60 && story.alerts().empty(); ++second) story.after(1s);
  REQUIRE(story.alerts().size() == 1);
  story.subnet.unplug("spine", 2);
  CHECK(story.after(2min).alerts() == Names{"RdmaFabricSwitchDown leaf2 switch_down critical"});
  story.subnet.plug("spine", 2, "leaf2", 3);
  CHECK(story.after(10min).alerts().empty());
}

TEST_CASE("a lost switch is seen at once, told once, and accepted by ack for good", "[fabric]") {
  FabricStory story;
  story.after(40s);
  story.subnet.unplug("spine", 2);
  story.after(6s);
  CHECK(std::ranges::count(story.health().findings(), "leaf2",
                           [](const Finding& finding) { return finding.subject.device; }) >= 1);
  CHECK(story.after(2min).alerts() == Names{"RdmaFabricSwitchDown leaf2 switch_down critical"});

  CHECK_FALSE(story.engine->acknowledge("leaf9", story.now(), {}));
  REQUIRE(story.engine->acknowledge("leaf2", story.now(), {}));
  CHECK(story.after(2min).alerts().empty());
  const auto stored = fabric::parse_accepted(story.store->load()->documents.at("fabric_cables"));
  REQUIRE(stored);
  CHECK(stored->size() == 4);
}

}  // namespace rdmawatch::test
