// Severity fits the harm, failures need no traffic, and an impossible reading is no growth.
#include "rdmawatch/simulation/faults.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

using namespace script;

Change sets(const std::string& port, const std::string& name, double value) {
  return [=](SimulatedNode& node) { counter(node.port(port), name).value = value; };
}

std::uint64_t growth_of(const Story& story, const std::string& name) {
  const Device& device = *story.health().node().devices().at(0);
  const PortView view(device, device.ports.begin()->second, story.now.mono);
  return view.count({parse_counter_name(name)->counter}, 1h);
}

}  // namespace

TEST_CASE("one error event is never critical", "[machines]") {
  const double gigabits = GENERATE(10, 25, 100, 400);
  const double symbols = GENERATE(1, 3, 16);
  const Change slower = [=](SimulatedNode& node) {
    node.port(infiniband).status.link_rate->rate = BitRate::gigabits(gigabits);
    node.port(infiniband).carry(BitRate::gigabits(5));
  };
  Story story(
      {{0s, slower},
       {1min, all({jumps(infiniband, "symbol_error", symbols), jumps(infiniband, "port_rcv_errors", 2)})}});
  CHECK(story.at(2min).warnings() == (symbols < 3 ? Names{} : Names{"RdmaSymbolErrors mlx5_0/1 warning"}));
}

TEST_CASE("a number of events that no share would show is a warning, and no more", "[machines]") {
  const auto [port, name, few, many, alert] =
      GENERATE(table<std::string, std::string, double, double, std::string>({
          {infiniband, "local_ack_timeout_err", 0.2, 5, "RdmaRetransmits mlx5_0/1 warning"},
          {roce, "local_ack_timeout_err", 0.2, 500, "RdmaRetransmits mlx5_4/1 warning"},
          {roce, "roce_adp_retrans", 20, 1000, "RdmaRetransmits mlx5_4/1 warning"},
          {infiniband, "port_xmit_discards", 0.1, 2, "RdmaPacketLoss mlx5_0/1 sent warning"},
          {roce, "rx_prio3_discards", 0.1, 2, "RdmaPacketLoss mlx5_4/1 priority 3 received warning"},
      }));
  CHECK(Story({{0s, grows(port, name, few)}}).at(6min).warnings().empty());
  CHECK(Story({{0s, grows(port, name, many)}}).at(6min).warnings() == Names{alert});
}

TEST_CASE("Broadcom's discards by queue count once RoCE's sequence has gaps", "[machines]") {
  const auto discarding = [](double gaps) {
    const Change broadcom = [=](SimulatedNode& node) {
      node.device(roce).entry.driver = "bnxt_en";
      node.port(roce).driver = {{"oos_drop_count", {0, gaps}}};
      node.port(roce).wire() = {{"rx_discard_packets_cos4", {0, 500}}};
    };
    return Story({{0s, broadcom}}).at(3min).warnings();
  };
  CHECK(discarding(0).empty());
  CHECK(discarding(1) == Names{"RdmaPacketLoss mlx5_4/1 received warning"});
}

TEST_CASE("connections that were given up are diagnosed, and page no one", "[machines]") {
  const double connections = GENERATE(1, 40, 3000);
  const bool traffic_goes_on = GENERATE(false, true);
  const bool old_firmware = GENERATE(false, true);
  const Change given_up =
      all({carries(infiniband, traffic_goes_on ? 100 : 0),
           jumps(infiniband, "local_ack_timeout_err", 7 * connections),
           jumps(infiniband, "req_cqe_error", connections),
           old_firmware ? all({}) : jumps(infiniband, "req_transport_retries_exceeded", connections)});
  Story story({{0s,
                [=](SimulatedNode& node) {
                  if (old_firmware) node.port(infiniband).driver.erase("req_transport_retries_exceeded");
                }},
               {1min, given_up}});
  CHECK(story.at(3min).warnings().empty());
  const Conclusion conclusion = story.conclusion(infiniband);
  CHECK(conclusion.cause == "connections_given_up");
  CHECK_THAT(conclusion.summary, ContainsSubstring("error 12"));
  CHECK_THAT(conclusion.next_step,
             ContainsSubstring("died first") && ContainsSubstring("the path is broken"));
}

TEST_CASE("other failures on an idle port are not idleness", "[machines]") {
  const auto [name, cause] =
      GENERATE(table<std::string, std::string>({{"local_ack_timeout_err", "unanswered_requests"},
                                                {"req_cqe_error", "failed_requests"},
                                                {"resp_cqe_error", "failed_requests"},
                                                {"port_rcv_constraint_errors", "partition_mismatch"},
                                                {"port_xmit_constraint_errors", "partition_mismatch"}}));
  CHECK(Story({{0s, carries(infiniband, 0)}, {1min, jumps(infiniband, name, 20)}})
            .at(2min)
            .conclusion(infiniband)
            .cause == cause);
}

TEST_CASE("errors below the limit, and old ones, are told as such", "[machines]") {
  Story story({{0s, jumps(infiniband, "link_downed", 17)}, {1min, jumps(infiniband, "port_rcv_errors", 2)}});
  CHECK(story.at(2min).alerts().empty());
  CHECK_THAT(story.conclusion(infiniband).summary,
             ContainsSubstring("Below the limit: 2 damaged") &&
                 ContainsSubstring("From before this window: 17 link drops"));
}

TEST_CASE("a GID that moves is a warning for an hour, except in a boot", "[machines]") {
  Story story({{2min, gid_moved(roce)}});
  CHECK(story.at(10min).warnings() == Names{"RdmaConfigMismatch mlx5_4/1 warning"});
  CHECK(story.at(75min).warnings().empty());
  CHECK(Story({{0s, boots(0s)}, {2min, gid_moved(roce)}}).at(12min).warnings().empty());
}

TEST_CASE("a reset is seen by its registration or by devlink, and not in a boot", "[machines]") {
  const Change registered = [](SimulatedNode& node) { node.device(roce).register_anew(); };
  const Change recovered = [](SimulatedNode& node) {
    node.device(roce).reporters.back() = {"fw_fatal", false, 1, 1};
  };
  for (const Change& reset : {registered, recovered, firmware_crashed(roce)}) {
    Story story({{2min, reset}});
    CHECK(story.at(3min).warnings() == Names{"RdmaDeviceReset mlx5_4 warning"});
    CHECK(story.conclusion(roce).cause == "card_fault");
    CHECK(story.at(70min).warnings().empty());
    CHECK(Story({{0s, boots(0s)}, {2min, reset}}).at(8min).warnings().empty());
    CHECK(Story({{0s, reset}}).at(2min).warnings().empty());
  }
}

TEST_CASE("firmware that does not recover pages, and one that only complains does not", "[machines]") {
  const auto failed = [](const std::string& reporter) {
    return Story(
               {{1min, [=](SimulatedNode& node) { node.device(roce).reporters = {{reporter, true, 1, 0}}; }}})
        .at(3min)
        .warnings();
  };
  CHECK(failed("fw_fatal") == Names{"RdmaDriverFault mlx5_4 critical"});
  CHECK(failed("fw").empty());
}

TEST_CASE("a module's event is named while the port is up, and as the reason when it is down", "[machines]") {
  const std::string name = GENERATE("module_bus_stuck", "module_high_temp", "module_bad_shorted");
  const Change offered = [=](SimulatedNode& node) { node.port(roce).wire()[name]; };
  Story story({{0s, offered}, {1min, jumps(roce, name, 1)}, {3min, drops(roce)}});
  CHECK(story.at(2min).warnings() == Names{"RdmaOptics mlx5_4/1 warning"});
  CHECK_THAT(story.at(4min).conclusion(roce).summary, ContainsSubstring("reported that the module"));
}

TEST_CASE("a moment of zeros, or of more than the link can carry, is no growth", "[machines]") {
  const auto [name, catalog_name, before, glitch] = GENERATE(table<std::string, std::string, double, double>({
      {"symbol_error", "port_symbol_errors", 4000, 0},
      {"out_of_sequence", "out_of_sequence", 3e6, 0},
      {"link_downed", "port_link_downed", 17, 0},
      {"multicast_rcv_packets", "port_receive_multicast_packets", 500, 1e15},
  }));
  Story story({{0s, sets(infiniband, name, before)},
               {50s, sets(infiniband, name, glitch)},
               {65s, sets(infiniband, name, before)}});
  CHECK(story.at(3min).alerts().empty());
  CHECK(growth_of(story, catalog_name) == 0);
}

TEST_CASE("no way there and back through impossible values is growth", "[machines]") {
  constexpr double ones = 4'294'967'295;
  const auto values =
      GENERATE_COPY(std::vector<double>{5, 70'000, ones, 5}, std::vector<double>{4000, ones, 0, 4000},
                    std::vector<double>{4000, 0, ones, 4000}, std::vector<double>{ones, 4000});
  CounterSet counters;
  Instant at = story_start;
  for (const double value : values) {
    const CounterBlock block{
        Origin::Pma, PortNumber{1}, "", {{"symbol_error", static_cast<std::uint64_t>(value)}}};
    counters.ingest(std::array{&block}, {Source::Counters, at = at + 15s, "mlx5"});
  }
  CHECK(counters.series().begin()->second.total == 0);
}

TEST_CASE("errors after a real reset count in full, even if they reach the old value", "[machines]") {
  const Change all_cleared = [](SimulatedNode& node) { node.port(infiniband).clear_counters(); };
  for (const auto& [reset, again] :
       {std::pair{all_cleared, 80s}, std::pair{sets(infiniband, "symbol_error", 0), 125s}}) {
    Story story({{0s, sets(infiniband, "symbol_error", 5000)},
                 {59s, reset},
                 {again, sets(infiniband, "symbol_error", 5200)}});
    CHECK(growth_of(story.at(3min), "port_symbol_errors") == 5200);
  }
}

TEST_CASE("a job that hangs after much traffic is not healthy", "[machines]") {
  Story story({{2min, carries(infiniband, 0)}, {150s, jumps(infiniband, "local_ack_timeout_err", 9000)}});
  CHECK(story.at(3min).conclusion(infiniband).cause == "unanswered_requests");
  CHECK(story.warnings().empty());
}

TEST_CASE("a drop that the counters show before the state does is not called over", "[machines]") {
  // The state is read at 44 s and 46 s, and the counters at 45 s.
  Story story({{44500ms, drops(infiniband)}, {50s, returns(infiniband)}});
  story.at(44s);
  for (Duration now = 45s; now < 50s; now += 1s) CHECK(story.at(now).warnings().empty());
  CHECK(story.at(55s).warnings() == Names{"RdmaLinkDowned mlx5_0/1 warning"});
}

TEST_CASE("a driver that is away for minutes in a boot is awaited", "[machines]") {
  Story story({{0s, boots(0s)}, {1min, card_lost(roce)}});
  CHECK(story.at(4min).warnings().empty());
  CHECK(story.runtime.engine->verdict(story.now).health == Health::Unknown);
  CHECK(story.at(7min).warnings() == Names{"RdmaDeviceMissing mlx5_4 critical"});
}

TEST_CASE("a replaced card does not inherit the old one's alerts", "[machines]") {
  const Change replaced = [](SimulatedNode& node) {
    node.device(infiniband).register_anew();
    node.device(infiniband).entry.guid = Guid{0x99};
  };
  Story story({{1min, jumps(infiniband, "symbol_error", 5000)}, {3min, replaced}});
  CHECK(story.at(2min).warnings() == Names{"RdmaSymbolErrors mlx5_0/1 critical"});
  CHECK(story.at(4min).warnings().empty());
}

}  // namespace rdmawatch::test
