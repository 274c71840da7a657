#include "rdmawatch/probe/admission.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

// Probes from the simulated RoCE port, at the default settings.
struct ProbeStory {
  ProbeStory& goes_on(Duration span, std::optional<Duration> round_trip) {
    for (const Duration end = elapsed + span; elapsed < end;) {
      story.at(elapsed += 4s);
      PathReport path{"192.0.2.9", "", "mlx5_4", PortNumber{1}, round_trip ? "" : "the peer does not answer"};
      if (round_trip)
        path.tallies[Service::Reliable] = {16, lost_of_16(), std::vector(16 - lost_of_16(), *round_trip)};
      story.runtime.engine->change_health().apply(ProbeReport{{path}}, story.now);
    }
    return *this;
  }
  Names alerts() const { return story.alerts(); }
  unsigned lost_of_16() const { return loses_every > 0s && elapsed % loses_every == 0s ? 1 : 0; }

  Story story{{}, "probe: {learn: 10m}"};
  Duration elapsed{};
  Duration loses_every{};
};

}  // namespace

TEST_CASE("a slower round trip fires after 5 min, is never learned as usual, and is accepted by ack",
          "[health]") {
  ProbeStory probes;
  CHECK(probes.goes_on(12min, 100us).goes_on(7min, 145us).alerts().empty());
  CHECK(probes.goes_on(4min, 400us).alerts().empty());
  const auto usual = probes.story.health().probes().usual("192.0.2.9", 10min);
  CHECK(probes.goes_on(30min, 400us).alerts() == Names{"RdmaLatencyDeviation mlx5_4/1 to 192.0.2.9 warning"});
  CHECK(probes.story.health().probes().usual("192.0.2.9", 10min) == usual);
  CHECK(to_seconds(from_seconds(parse_usual(format_usual(probes.story.health().remembered().round_trips))
                                    .at("192.0.2.9")
                                    .seconds)) == Approx(to_seconds(*usual)));
  CHECK(probes.story.health()
            .take_baseline("b", BaselineKind::Manual, probes.story.now)
            .units.rbegin()
            ->second.facts.contains("usual round trip to 192.0.2.9"));

  REQUIRE(probes.story.runtime.engine->change_health().acknowledge({.name = "mlx5_4"}, probes.story.now));
  CHECK(probes.goes_on(20min, 400us).alerts().empty());
}

TEST_CASE("a rise of a few microseconds is no deviation, however large its share", "[health]") {
  CHECK(ProbeStory().goes_on(12min, 8us).goes_on(10min, 30us).alerts().empty());
}

TEST_CASE("a peer that is silent for a minute fires, and probes that stall resolve nothing", "[health]") {
  ProbeStory probes;
  CHECK(probes.goes_on(2min, 100us).goes_on(40s, std::nullopt).alerts().empty());
  const Names failing{"RdmaProbeFailing mlx5_4/1 to 192.0.2.9 warning"};
  CHECK(probes.goes_on(40s, std::nullopt).alerts() == failing);
  CHECK(probes.story.at(probes.elapsed += 20min).alerts() == failing);
  CHECK_THAT(probes.story.metrics(), !ContainsSubstring("rdmawatch_probe_up"));
  CHECK(probes.goes_on(6min, 100us).alerts().empty());
}

TEST_CASE("a peer that answers, but loses 3 % of the probes, fires", "[health]") {
  CHECK(ProbeStory{.loses_every = 20s}.goes_on(8min, 100us).alerts().empty());
  ProbeStory probes{.loses_every = 8s};
  CHECK(probes.goes_on(8min, 100us).alerts() == Names{"RdmaProbeFailing mlx5_4/1 to 192.0.2.9 warning"});
  probes.loses_every = {};
  CHECK(probes.goes_on(11min, 100us).alerts().empty());
}

TEST_CASE("allowed networks match by their bits, within one IP version", "[probe]") {
  const auto allows = [](const char* network, const char* address) {
    return probe::Network::parse(network)->contains(*probe::IpAddress::parse(address));
  };
  CHECK(allows("10.1.0.0/17", "10.1.127.255"));
  CHECK_FALSE(allows("10.1.0.0/17", "10.1.128.0"));
  CHECK_FALSE(allows("10.1.0.7", "10.1.0.6"));
  CHECK_FALSE(allows("0.0.0.0/0", "fd00::1"));
  CHECK(allows("FD00::/8", "fd12::1"));
  CHECK_FALSE(probe::Network::parse("10.1.0.0/33"));
  CHECK_THAT(probe::Network::parse("gpu17").error().message, ContainsSubstring("names are not looked up"));
}

TEST_CASE("the daemon answers those it allows, its peers and this machine, and nobody else", "[probe]") {
  using namespace probe;
  AdmissionPolicy policy = AdmissionPolicy::of(
      config_of("probe: {allow: [198.51.100.0/25], peers: [203.0.113.7], max_connections: 2}").probe);
  const auto objection = [&](const char* caller, std::optional<Greeting> greeting = Greeting{},
                             unsigned connections = 1) {
    return policy.objection(*IpAddress::parse(caller), greeting, connections);
  };
  CHECK_FALSE(objection("198.51.100.127"));
  CHECK_FALSE(objection("203.0.113.7"));
  CHECK_FALSE(objection("127.0.0.1"));
  CHECK(objection("198.51.100.128") == Refusal::NotAllowed);
  CHECK(objection("203.0.113.8", std::nullopt, 2) == Refusal::NotAllowed);
  CHECK(objection("203.0.113.7", std::nullopt) == Refusal::WrongPurpose);
  CHECK(objection("203.0.113.7", Greeting{Purpose::Bandwidth, 4096}) == Refusal::WrongPurpose);
  CHECK(objection("203.0.113.7", Greeting{}, 2) == Refusal::Full);

  policy.allows_this_machine = false;
  CHECK(objection("127.0.0.1") == Refusal::NotAllowed);
}

TEST_CASE("a caller loses its place a minute after it last sent", "[probe]") {
  const MonoTime start = story_start.mono;
  probe::Lease mute(start);
  CHECK(mute.holds(0, start + 60s));
  CHECK_FALSE(mute.holds(0, start + 61s));

  probe::Lease sending(start);
  CHECK(sending.holds(16, start + 50s));
  CHECK(sending.holds(16, start + 110s));
  CHECK_FALSE(sending.holds(16, start + 111s));
}

TEST_CASE("a greeting cannot ask for more memory than the limit, or aim datagrams at a management queue",
          "[probe]") {
  using namespace probe;
  CHECK(decode_greeting(encode(Greeting{Purpose::Bandwidth, largest_message}))->message_bytes ==
        largest_message);
  CHECK_FALSE(decode_greeting(encode(Greeting{Purpose::Bandwidth, largest_message + 1})));
  CHECK_FALSE(decode_greeting(encode(Greeting{Purpose::Latency, 0, QueueNumber{1}})));
  CHECK_FALSE(decode_greeting(encode(Sequence{1})));
  CHECK(decode_ping(encode(Sequence{UINT64_MAX})) == Sequence{UINT64_MAX});
}

}  // namespace rdmawatch::test
