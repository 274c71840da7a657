#include <random>

#include "rdmawatch/fabric/mad/discovery.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "rdmawatch/outputs/fabric.hpp"
#include "support/catch.hpp"
#include "support/fake_fabric.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

using fabric::Pma;

std::multiset<std::string> faults_in(const Result<fabric::Scan>& scan) {
  REQUIRE(scan);
  std::multiset<std::string> found;
  for (const Finding& finding : scan->assessment.findings)
    found.insert(std::string(finding.subject.part.check) + " " + std::string(to_string(finding.severity)));
  return found;
}

using Faults = std::multiset<std::string>;

fabric::Subnet discovered(fabric::MadClient& client) {
  auto subnet = discover(client, {});
  REQUIRE(subnet);
  return std::move(*subnet);
}

}  // namespace

TEST_CASE("a scan of a sound subnet finds nothing, and sends only Get and GetTable", "[fabric]") {
  FakeFabric subnet(3, 4);
  const auto scan = subnet.scan();
  CHECK(faults_in(scan).empty());
  CHECK(scan->assessment.health() == Health::Ok);
  CHECK(scan->snapshot.subnet.nodes.size() == 17);
  CHECK(subnet.methods == std::set<std::uint8_t>{0x01, 0x12});
  // The tables of nodes and of paths each came in one reply of many packets.
  CHECK(subnet.sent[fabric::Agent::Administrator] == 2);
}

TEST_CASE("a scan finds discards where the 32-bit count of packets is stuck", "[fabric]") {
  FakeFabric subnet(1, 1);
  subnet.tamper = [](const fabric::Query& /*query*/, std::vector<std::uint8_t>& reply) {
    constexpr std::ptrdiff_t capabilities = 64 + 2;
    constexpr std::ptrdiff_t packets_sent = 64 + 32;
    if (reply[1] == 0x04 && reply[17] == 0x01) std::fill_n(reply.begin() + capabilities, 2, 0);
    if (reply[1] == 0x04 && reply[17] == 0x12) std::fill_n(reply.begin() + packets_sent, 4, 0xff);
  };
  subnet.on_rest = [&] { subnet["spine"].ports[1].counters[fabric::Pma::TransmitDiscards] += 9; };
  const auto scan = subnet.scan();
  REQUIRE(scan->assessment.health() == Health::Warning);
  CHECK_THAT(describe(scan->assessment.findings.at(0)),
             ContainsSubstring("spine/1 dropped 9 outbound packets (of an unknown number)"));
}

TEST_CASE("one silent node in a hundred, of 5000, costs one timeout each, and they wait side by side",
          "[fabric]") {
  FakeFabric subnet(125, 39);
  REQUIRE(subnet.nodes.size() == 5002);
  const fabric::RequestLimits limits;
  fabric::MadClient client(subnet, limits);
  const auto timed = [&](const auto& work) {
    const MonoTime start = subnet.clock;
    work();
    return subnet.clock - start;
  };
  fabric::Subnet found;
  std::vector<fabric::PortCounters> counters;
  fabric::Sweeper sweeper;
  const auto sweep = [&] { counters = sweeper.sweep(client, found, found.linked_ends); };
  const Duration sound_discovery = timed([&] { found = discovered(client); });
  const Duration sound_sweep = timed(sweep);

  std::size_t silent_ports = 0;
  for (std::size_t index = 2; index < subnet.nodes.size(); index += 100) {
    subnet.nodes[index].silent = true;
    silent_ports += subnet.nodes[index].ports.size() - 1;
  }
  REQUIRE(silent_ports > 500);
  CHECK(timed(sweep) - sound_sweep < 5s);
  CHECK(static_cast<std::size_t>(std::ranges::count(counters, false, &fabric::PortCounters::read)) ==
        silent_ports);
  CHECK(subnet.unanswered.size() == 50);
  for (const auto& [node, requests] : subnet.unanswered) CHECK(requests == limits.retries + 1);

  const Duration one_after_the_other = 50 * (limits.retries + 1) * limits.timeout;
  CHECK(timed([&] { found = discovered(client); }) - sound_discovery < one_after_the_other * 2 / 3);
  CHECK(found.unanswered.size() == 50);
  CHECK_FALSE(gaps_in(found).empty());
}

TEST_CASE("a silent switch is named once, and what lies behind it is isolated", "[fabric]") {
  FakeFabric subnet(3, 2);
  subnet["leaf2"].silent = true;
  const auto scan = subnet.scan();
  CHECK(faults_in(scan) == Faults{"silent_node warning", "isolated_node warning", "isolated_node warning"});
  CHECK_THAT(describe(scan->assessment.findings.back()),
             ContainsSubstring("leaf2 does not answer, although its link is up at spine/2"));
  CHECK_FALSE(scan->assessment.unchecked.empty());
}

TEST_CASE("replies that are late, doubled and out of order each reach their own request", "[fabric]") {
  FakeFabric subnet(4, 6);
  for (std::size_t index = 0; index < subnet.nodes.size(); ++index) {
    for (unsigned port = 1; port < subnet.nodes[index].ports.size(); ++port)
      subnet.nodes[index].ports[port].counters[Pma::Vl15Dropped] = 100 * (index + 1) + port;
  }
  fabric::MadClient client(subnet, {.retries = 10});
  const std::string in_order = format_topology(discovered(client));

  std::mt19937 random(GENERATE(1, 2, 3));
  subnet.delay = [&] {
    return std::chrono::milliseconds(random() % 3 == 0 ? 700 + random() % 2000 : random() % 80);
  };
  subnet.copies = 2;
  const fabric::Subnet found = discovered(client);
  CHECK(format_topology(found) == in_order);
  const auto counters = fabric::Sweeper().sweep(client, found, found.linked_ends);
  for (std::size_t place = 0; place < counters.size(); ++place) {
    const fabric::End end = found.linked_ends[place];
    CHECK(counters[place].raw(Pma::Vl15Dropped) ==
          100 * static_cast<unsigned>(found.address_of(end).lid) + static_cast<unsigned>(end.port));
  }
  CHECK(client.traffic().timeouts > 0);
}

TEST_CASE("the windows and the rate limit hold", "[fabric]") {
  FakeFabric subnet(10, 20);
  fabric::MadClient client(subnet, {.window = 16, .smp_window = 3});
  const fabric::Subnet found = discovered(client);
  CHECK(subnet.most_in_flight == 3);
  static_cast<void>(fabric::Sweeper().sweep(client, found, found.linked_ends));
  CHECK(subnet.most_in_flight == 16);

  fabric::MadClient limited(subnet, {.rate_limit = 200});
  const MonoTime start = subnet.clock;
  discovered(limited);
  CHECK(static_cast<double>(limited.traffic().sent) / to_seconds(subnet.clock - start) ==
        Approx(200).epsilon(0.01));
}

TEST_CASE("a busy agent is asked again, and a port that fails ends the scan with its reason", "[fabric]") {
  FakeFabric subnet(2, 2);
  bool busy = false;
  subnet.tamper = [&](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Administrator && !std::exchange(busy, true)) reply[5] = 1;
  };
  CHECK(subnet.scan()->assessment.health() == Health::Ok);
  CHECK(busy);

  subnet.on_rest = [&] { subnet.broken = Error{"the adapter is gone"}; };
  CHECK(subnet.scan().error().message == "the adapter is gone");
}

TEST_CASE("a hung subnet administrator costs one timeout, and is never called healthy", "[fabric]") {
  FakeFabric subnet(5, 20);
  subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Administrator) reply.clear();
  };
  const auto scan = subnet.scan();
  CHECK(faults_in(scan).empty());
  CHECK(scan->assessment.health() == Health::Unknown);
  CHECK(subnet.sent[fabric::Agent::Administrator] == 3);
}

TEST_CASE("tables of many packets are read whole", "[fabric]") {
  FakeFabric subnet(20, 30);
  fabric::MadClient client(subnet, {});
  fabric::Administrator administrator(client, {Lid{1}});
  const auto nodes = administrator.nodes();
  CHECK(nodes.whole);
  REQUIRE(nodes.rows.size() == 622);
  CHECK(nodes.rows.back().description == "host20-30");
  CHECK(administrator.links().rows.size() == 1242);
}

TEST_CASE("NDR, XDR, unknown speeds and the high ports of a split switch", "[fabric]") {
  FakeFabric subnet(1, 130);
  const auto set = [&](unsigned host, std::uint8_t width, std::uint8_t extended, std::uint8_t extended2) {
    for (FakePort* port : {&subnet["leaf1"].ports[host], &subnet["host1-" + std::to_string(host)].ports[1]})
      *port = {port->peer, width, extended, extended2, width, extended};
  };
  set(1, 2, 8, 0);
  set(2, 2, 8, 1);
  set(3, 2, 8, 2);
  set(81, 16, 8, 0);
  set(130, 8, 4, 0);
  const auto scan = subnet.scan();
  CHECK(faults_in(scan).empty());
  std::map<std::string, std::string> modes;
  for (const fabric::Cable& cable : cables_of(scan->snapshot.subnet))
    modes[cable.b.name] = to_string(cable.mode) + " " + format_bit_rate(cable.mode.rate());
  CHECK(modes["host1-1"] == "4X NDR 400 Gb/s");
  CHECK(modes["host1-2"] == "4X XDR 800 Gb/s");
  CHECK(modes["host1-3"].starts_with("4X unknown"));
  CHECK(modes["host1-81"] == "2X NDR 200 Gb/s");
  CHECK(modes["host1-130"] == "12X HDR 600 Gb/s");
  const auto reread = fabric::parse_topology(format_topology(scan->snapshot.subnet), "file");
  REQUIRE(reread);
  CHECK(compare(reread->cables, cables_of(scan->snapshot.subnet)).empty());
}

TEST_CASE("a bad lane and a slow cable, with more enabled at both ends, are one finding", "[fabric]") {
  FakeFabric subnet(1, 1);
  for (FakePort* port : {&subnet["leaf1"].ports[1], &subnet["host1-1"].ports[1]}) {
    port->width = 1;
    port->extended = 2;
  }
  const auto scan = subnet.scan();
  CHECK(faults_in(scan) == Faults{"narrow_link warning"});
  CHECK(describe(scan->assessment.findings[0]) ==
        "leaf1/1 <-> host1-1/1: it runs at 1X EDR, but 4X is enabled at both ends. "
        "Also: it runs at 1X EDR, but HDR is enabled at both ends.");
}

TEST_CASE("64-bit error counters show growth where the narrow ones are stuck, with one request a port",
          "[fabric]") {
  const bool wide = GENERATE(false, true);
  FakeFabric subnet(1, 2);
  for (FakeNode& node : subnet.nodes) node.wide_errors = wide;
  std::uint64_t& errors = subnet["host1-2"].ports[1].counters[Pma::SymbolErrors] = 5'000'000'000;
  subnet.on_rest = [&] { errors += 7; };
  const auto scan = subnet.scan();
  CHECK(faults_in(scan) == Faults{wide ? "symbol_errors warning" : "saturated_counter info"});
  if (wide)
    CHECK_THAT(describe(scan->assessment.findings[0]),
               ContainsSubstring("leaf1/2 <-> host1-2/1: 7 symbol errors at host1-2/1"));
  CHECK(subnet.sent[fabric::Agent::Performance] == 5 + 2 * 8 * (wide ? 1 : 2));
}

TEST_CASE("firmware drift is told within a model only", "[fabric]") {
  FakeFabric subnet(2, 2);
  for (FakeNode& node : subnet.nodes) node.firmware = node.kind == fabric::NodeKind::Switch ? 31 : 28;
  CHECK(faults_in(subnet.scan()).empty());
  subnet["host2-1"].firmware = 27;
  const auto scan = subnet.scan();
  CHECK(faults_in(scan) == Faults{"firmware_drift info"});
  CHECK_THAT(describe(scan->assessment.findings[0]),
             ContainsSubstring("27.39.0 on host2-1; 28.39.0 on host1-1"));
}

TEST_CASE("where switches can route adaptively, freedom from credit loops is unverified", "[fabric]") {
  FakeFabric subnet(2, 2);
  for (const char* name : {"spine", "leaf1", "leaf2"}) subnet[name].model = 0xd2f2;
  const auto scan = subnet.scan();
  CHECK(faults_in(scan) == Faults{"credit_loop info"});
  CHECK_THAT(describe(scan->assessment.findings[0]), ContainsSubstring("unverified"));
}

TEST_CASE("a host that boots or shuts down during a scan is no fault", "[fabric]") {
  FakeFabric subnet(2, 2);
  const bool boots = GENERATE(true, false);
  if (boots) subnet.unplug("leaf1", 1);
  bool changed = false;
  subnet.tamper = [&](const fabric::Query& query, std::vector<std::uint8_t>& /*reply*/) {
    if (query.agent != fabric::Agent::Subnet || query.attribute != fabric::Attribute::ForwardingTable ||
        std::exchange(changed, true))
      return;
    if (boots) subnet.plug("leaf1", 1, "host1-1", 1);
    if (!boots) subnet.unplug("leaf1", 1);
    subnet["host1-1"].silent = !boots;
  };
  CHECK(faults_in(subnet.scan()).empty());
  CHECK(changed);
}

TEST_CASE("a link drop does not excuse a flood of damaged packets in a scan", "[fabric]") {
  FakeFabric subnet(1, 1);
  subnet.on_rest = [&] {
    subnet["leaf1"].ports[1].counters = {{Pma::LinkDowned, 1}, {Pma::ReceiveErrors, 9000}};
  };
  CHECK(faults_in(subnet.scan()) == Faults{"link_errors warning"});
}

TEST_CASE("expecting a speed leaves the width checked", "[fabric]") {
  FakeFabric subnet(1, 1);
  subnet["leaf1"].ports[1].width = subnet["host1-1"].ports[1].width = 1;
  fabric::MadClient client(subnet, {});
  CHECK(faults_in(scan_subnet(client, {}, {.expectations = {{.speed = fabric::Speed::Hdr}}}, {}, 1s)) ==
        Faults{"narrow_link warning"});
}

TEST_CASE("the overrides of both ends of a cable apply, in their order", "[fabric]") {
  FakeFabric subnet(1, 1);
  subnet["leaf1"].ports[1].width = subnet["host1-1"].ports[1].width = 1;
  const auto faults_with = [&](const std::string& overrides) {
    return faults_in(subnet.scan(config_of("overrides: [" + overrides + "]").health));
  };
  const std::string leaf_off = "{match: leaf1, rules: {RdmaLinkDegraded: {enabled: false}}}";
  const std::string host_on = "{match: host1-1, rules: {RdmaLinkDegraded: {enabled: true}}}";
  CHECK(faults_with(leaf_off + ", {match: 'host*', rules: {RdmaLinkErrors: {warning: 5}}}").empty());
  CHECK(faults_with(host_on + ", " + leaf_off).empty());
  CHECK(faults_with(leaf_off + ", " + host_on) == Faults{"narrow_link warning"});
}

TEST_CASE("a subnet with an M_Key answers only when it is sent", "[fabric]") {
  FakeFabric subnet(1, 1);
  subnet.management_key = 0x1122334455667788;
  CHECK_THAT(subnet.scan().error().message, ContainsSubstring("--m-key-file"));
  fabric::MadClient client(subnet, {}, {{fabric::Secret{subnet.management_key}}});
  CHECK(discovered(client).nodes.size() == 4);
}

TEST_CASE("a switch port that filters out its host's partition is found", "[fabric]") {
  FakeFabric subnet(1, 2);
  subnet["leaf1"].filters_partitions = true;
  CHECK(faults_in(subnet.scan()).empty());
  subnet["host1-2"].keys.push_back(0x8005);
  const auto scan = subnet.scan();
  CHECK(faults_in(scan) == Faults{"pkey_mismatch warning"});
  CHECK_THAT(describe(scan->assessment.findings[0]),
             ContainsSubstring("leaf1/2 <-> host1-2/1") && ContainsSubstring("0x8005"));
}

TEST_CASE("an ACTIVE port with LID 0 is found, and is not asked for counters", "[fabric]") {
  FakeFabric subnet(1, 1);
  subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Subnet && query.attribute == fabric::Attribute::PortInfo &&
        query.route.ports.size() == 3)
      reply[81] = 0;
  };
  CHECK(faults_in(subnet.scan()) == Faults{"invalid_lid warning"});
  CHECK(subnet.unanswered.empty());
}

TEST_CASE("two ports with one port GUID are found", "[fabric]") {
  FakeFabric subnet(1, 2);
  subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Subnet && query.attribute == fabric::Attribute::NodeInfo &&
        query.route.ports.size() == 3)
      reply[91] = 0x41;
  };
  CHECK(faults_in(subnet.scan()).contains("duplicate_guid critical"));
}

TEST_CASE("the summary does not count links to nodes with a borrowed GUID", "[fabric]") {
  FakeFabric subnet(1, 3);
  subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Subnet && query.attribute == fabric::Attribute::NodeInfo &&
        query.route.ports.size() == 3)
      reply[83] = 0x40;
  };
  const auto scan = subnet.scan();
  CHECK(faults_in(scan).contains("duplicate_guid critical"));
  CHECK(cables_of(scan->snapshot.subnet).size() == 3);
  CHECK_THAT(summarise(scan->snapshot.subnet, scan->assessment), ContainsSubstring("links: 3"));
}

TEST_CASE("replies with random bytes in them never stop a scan", "[fabric]") {
  std::size_t scans_with_faults = 0;
  for (unsigned seed = 0; seed < 40; ++seed) {
    FakeFabric subnet(2, 3);
    std::mt19937 random(seed);
    subnet.tamper = [&](const fabric::Query& /*query*/, std::vector<std::uint8_t>& reply) {
      while (random() % 2 == 0)
        reply[random() % std::min<std::size_t>(reply.size(), 128)] = static_cast<std::uint8_t>(random());
      if (random() % 50 == 0) reply.resize(random() % reply.size());
    };
    const auto scan = subnet.scan();
    scans_with_faults += scan && scan->assessment.health() != Health::Ok ? 1 : 0;
  }
  CHECK(scans_with_faults > 20);
}

}  // namespace rdmawatch::test
