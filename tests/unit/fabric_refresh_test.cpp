#include <random>

#include "rdmawatch/fabric/key_files.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "support/catch.hpp"
#include "support/fabric_story.hpp"

namespace rdmawatch::test {

TEST_CASE("after any change of cables, asking the ports that changed gives what a whole discovery does",
          "[fabric]") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    FakeFabric subnet(4, 3);
    fabric::MadClient client(subnet, {});
    fabric::Subnet known = *discover(client, {});
    std::mt19937 random(seed);
    const auto any_port = [&] {
      const std::size_t node = 1 + random() % (subnet.nodes.size() - 1);
      return std::pair(node, static_cast<unsigned>(1 + random() % (subnet.nodes[node].ports.size() - 1)));
    };
    for (unsigned step = 0; step < 40; ++step) {
      const auto [one, one_port] = any_port();
      const auto [other, other_port] = any_port();
      const auto peer = subnet.nodes[one].ports[one_port].peer;
      if (peer && peer->first != 0 && random() % 3 == 0) {
        subnet.unplug(subnet.nodes[one].name, one_port);
      } else if (!peer && one != other && !subnet.nodes[other].ports[other_port].peer) {
        subnet.plug(subnet.nodes[one].name, one_port, subnet.nodes[other].name, other_port);
      }
      fabric::Doubts doubts;
      for (const auto& [node, port] : {std::pair(one, one_port), std::pair(other, other_port)})
        doubts.insert({Guid{0x0002c90300000000 + 16 * (node + 1)}, PortNumber{port}});
      known = *rediscover(client, {}, known, doubts);
      INFO("seed " << seed << ", step " << step);
      REQUIRE(format_topology(known) == format_topology(*discover(client, {})));
      REQUIRE(gaps_in(known).empty());
    }
  }
}

TEST_CASE("a host's link costs the same few requests in a small subnet and in a large one", "[fabric]") {
  const auto cost_in = [](unsigned leaves) {
    FabricStory story("fabric: {discovery_interval: 1d}", leaves, 20);
    const auto requests_in_a_minute = [&] {
      const std::uint64_t before = story.subnet.sent[fabric::Agent::Subnet];
      story.after(1min);
      return story.subnet.sent[fabric::Agent::Subnet] - before;
    };
    story.after(1min);
    const std::uint64_t calm = requests_in_a_minute();
    story.counter("leaf1", 3, fabric::Pma::LinkDowned) = 1;
    story.subnet.activity += 100'000;
    const std::uint64_t cost = requests_in_a_minute() - calm;
    CHECK(story.after(10min).health().statistics().discoveries == 1);
    CHECK(story.health().statistics().partial_discoveries == 1);
    return cost;
  };
  CHECK(cost_in(2) == cost_in(30));
  CHECK(cost_in(2) < 20);
}

TEST_CASE("a master that keeps reconfiguring causes one survey in ten sweeps", "[fabric]") {
  FabricStory story("fabric: {discovery_interval: 1d}");
  for (unsigned burst = 0; burst < 180; ++burst) story.after(20s).subnet.activity += 100'000;
  CHECK(story.health().statistics().discoveries >= 10);
  CHECK(story.health().statistics().discoveries <= 13);
}

TEST_CASE("a master that is mute is given 40 s, and its return is seen at once", "[fabric]") {
  FabricStory story;
  story.after(1min).subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
    if (query.agent == fabric::Agent::Administrator || query.attribute == fabric::Attribute::ManagerInfo)
      reply.clear();
  };
  CHECK(story.after(38s).health().findings().empty());
  CHECK(story.after(8s).health().findings().at(0).subject.part.check == "no_master_sm");
  story.subnet.tamper = {};
  CHECK(story.after(4s).health().findings().empty());
}

TEST_CASE("the pace halves once for each flood, and answers restore it", "[fabric]") {
  fabric::Pace pace(4);
  const auto flood = pace.round();
  CHECK(pace.slow_down(flood));
  CHECK_FALSE(pace.slow_down(flood));
  CHECK(pace.window() == 2);
  for (unsigned times = 0; times < 3; ++times) pace.slow_down(pace.round());
  CHECK(pace.window() == 1);
  for (unsigned answers = 0; answers < 2000; ++answers) pace.note_answer();
  CHECK(pace.window() == 4);
}

TEST_CASE("files of keys are read as OpenSM and people write them, and no error quotes one", "[fabric]") {
  using fabric::Secret;
  const auto keys = fabric::parse_keys(
      "\xef\xbb\xbf"
      "0x0002c90300000011 0x00000000000000aa\r\n\r\n0x12\t187 # spare\n",
      "file");
  REQUIRE(keys);
  CHECK((keys->of(Guid{0x0002c90300000011}) == Secret{0xaa} && keys->of(Guid{0x12}) == Secret{187} &&
         keys->of(Guid{3}) == Secret{}));
  CHECK((fabric::parse_keys("0x1 0xaa\n0x2 0xaa\n", "file")->of(Guid{3}) == Secret{0xaa}));
  for (const char* text :
       {"0xbadc0ffee\n0xbadc0ffee1\n", "0x1 0xbadc0ffeez\n", "0x1 0xbadc0ffee\n0x1 0xbadc0ffee1\n"})
    CHECK_THAT(fabric::parse_keys(text, "file").error().message,
               ContainsSubstring("file:") && !ContainsSubstring("c0ffee"));
  CHECK(fabric::parse_neighbours("0x0000000000000010:1 0x0000000000000020:17\n\n", "file")
            ->at({Guid{0x20}, PortNumber{17}}) == Guid{0x10});
}

TEST_CASE("what a terminal adds to a topology is skipped and told, wherever it is", "[fabric]") {
  FakeFabric subnet(2, 2);
  const auto scan = subnet.scan();
  const std::string clean = format_topology(scan->snapshot.subnet);
  const std::string noise =
      GENERATE("ibwarn: [7] _do_madrpc: recv failed", "[root@ufm ~]# ibnetdiscover", "switch (config) #",
               "\x1b]0;root@ufm\a\x1b[01;32mroot@ufm\x1b[00m:~$ ", "[1]+  Done", "ca-login:~ # exit");
  for (std::size_t at = clean.find('\n'), line = 2; at != std::string::npos;
       at = clean.find('\n', at + 1), ++line) {
    const auto saved = fabric::parse_topology(clean.substr(0, at + 1) + noise + clean.substr(at), "file");
    REQUIRE(saved);
    REQUIRE(compare(saved->cables, cables_of(scan->snapshot.subnet)).empty());
    REQUIRE((saved->skipped.size() == 1 && saved->skipped[0].number == line));
  }
}

}  // namespace rdmawatch::test
