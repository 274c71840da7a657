// One story is told to a node and to the fabric daemon, and both must raise the same alerts.
#include <random>

#include "support/catch.hpp"
#include "support/fabric_story.hpp"

namespace rdmawatch::test {
namespace {

using enum fabric::Pma;

enum class Happening { Counts, Restart, Ack, NarrowLink, Unreadable, Expect };

struct Beat {
  Duration after;
  Happening what;
  fabric::Pma counter{};
  std::uint64_t amount = 0;
  std::optional<Names> alerts{};  // as "RdmaLinkErrors warning"
};

Beat counts(Duration after, fabric::Pma counter, std::uint64_t amount) {
  return {after, Happening::Counts, counter, amount};
}
Beat expect(Duration after, Names alerts) {
  return {.after = after, .what = Happening::Expect, .alerts = std::move(alerts)};
}
Beat restart(Duration after) {
  return {after, Happening::Restart};
}

struct SharedStory {
  std::string title;
  std::vector<Beat> beats;
  std::uint64_t packets_per_second = 0;
  std::string config{};
  std::optional<std::string> state_dir{};
};

Names rules_of(const std::vector<Alert>& alerts) {
  Names names;
  for (const Alert& alert : alerts)
    names.insert(alert.key.rule + " " + std::string(to_string(alert.severity)));
  return names;
}

// A 200 Gb/s port that is read as often as the fabric is swept.
class NodeListener {
 public:
  explicit NodeListener(const SharedStory& story)
      : config_(
            config_of("devices: {include: mlx5_0}\nintervals: {state: 30s, counters: 30s}\n" + story.config)),
        store_(std::make_shared<Store>(story.state_dir)) {
    Scenario scenario;
    scenario.steps.push_back({0s, [rate = story.packets_per_second](SimulatedNode& node) {
                                SimulatedPort& port = node.port("mlx5_0");
                                port.carry({});
                                port.pma["port_xmit_packets"].per_second = static_cast<double>(rate);
                                port.status.link_rate = {BitRate::gigabits(200), 4, "HDR"};
                              }});
    for (const Beat& beat : story.beats)
      scenario.steps.push_back({beat.after, std::bind_front(change, beat)});
    hardware_ = simulate(scenario, now_.mono, {});
    start();
  }

  void hear(const Beat& beat) {
    fast_forward(*poller_, *engine_, now_, story_start.mono + beat.after);
    now_ = story_start + beat.after;
    if (beat.what == Happening::Ack) REQUIRE(engine_->acknowledge("mlx5_0/1", now_, {}));
    if (beat.what != Happening::Restart) return;
    engine_->close(now_);
    start();
  }
  std::vector<Alert> alerts() const { return engine_->health().alerts(); }

 private:
  static void change(const Beat& beat, SimulatedNode& node) {
    SimulatedDevice& device = node.device("mlx5_0");
    if (beat.what == Happening::Counts)
      device.port().pma[std::string(layout_of(beat.counter).spelling)].value +=
          static_cast<double>(beat.amount);
    if (beat.what == Happening::NarrowLink)
      device.port().status.link_rate = {BitRate::gigabits(50), 1, "HDR"};
    if (beat.what == Happening::Unreadable)
      device.failing[Source::State] = device.failing[Source::Counters] = true;
  }

  void start() {
    engine_.emplace(config_, hardware_->host(), hardware_->list(config_.health.filter, now_)->admitted,
                    store_, now_);
    poller_.emplace(*hardware_, *engine_, now_);
  }

  Config config_;
  std::shared_ptr<Store> store_;
  std::unique_ptr<Hardware> hardware_;
  std::optional<NodeEngine> engine_;
  std::optional<Poller> poller_;
  Instant now_ = story_start;
};

// The same port at the spine's end of a cable between switches.
class FabricListener {
 public:
  explicit FabricListener(const SharedStory& story)
      : daemon_(story.config, 2, 1, story.state_dir), packets_per_second_(story.packets_per_second) {}

  void hear(const Beat& beat) {
    for (; played_ < beat.after; played_ += 10s) {
      daemon_.counter("spine", 1, TransmitPackets) += 10 * packets_per_second_;
      daemon_.after(story_start.mono + played_ + 10s - daemon_.subnet.clock);
    }
    FakePort& port = daemon_.subnet["spine"].ports[1];
    if (beat.what == Happening::Counts) port.counters[beat.counter] += beat.amount;
    if (beat.what == Happening::NarrowLink)
      port.width = daemon_.subnet.nodes[port.peer->first].ports[port.peer->second].width = 1;
    if (beat.what == Happening::Unreadable) daemon_.subnet.broken = Error{"the adapter is gone"};
    if (beat.what == Happening::Ack) REQUIRE(daemon_.engine->acknowledge("spine/1", daemon_.now(), {}));
    if (beat.what != Happening::Restart) return;
    daemon_.engine->close(daemon_.now());
    daemon_.start();
  }
  std::vector<Alert> alerts() const { return daemon_.health().alerts(); }

 private:
  FabricStory daemon_;
  std::uint64_t packets_per_second_;
  Duration played_{};
};

void tell(const SharedStory& story) {
  NodeListener node(story);
  FabricListener subnet(story);
  for (const Beat& beat : story.beats) {
    node.hear(beat);
    subnet.hear(beat);
    if (beat.what != Happening::Expect) continue;
    INFO(story.title << ", after " << format_duration(beat.after));
    REQUIRE(rules_of(subnet.alerts()) == rules_of(node.alerts()));
    if (beat.alerts) CHECK(rules_of(node.alerts()) == *beat.alerts);
    for (const Alert& own : node.alerts()) {
      const std::vector<Alert> theirs = subnet.alerts();
      const auto other = std::ranges::find(theirs, own.key.rule, [](const Alert& alert) {
                           return alert.key.rule;
                         })->evidence;
      if (!own.evidence || !other) continue;
      CHECK(other->measure == own.evidence->measure);
      CHECK(other->limit == own.evidence->limit);
      CHECK(other->window == own.evidence->window);
      // A window's start may fall on either side of a reading.
      CHECK(other->value == Approx(own.evidence->value).epsilon(0.15));
    }
  }
}

const Names none;
const Names symbol_warning{"RdmaSymbolErrors warning"};
const Names link_errors{"RdmaLinkErrors warning"};
const Names flapping{"RdmaPortFlapping critical"};
const Names dropped{"RdmaLinkDowned warning"};
const Names loss{"RdmaPacketLoss critical"};
const Names custom{"Mine warning"};

// clang-format off
const std::vector<SharedStory> stories{
  {"a few symbol errors", {counts(10min, SymbolErrors, 2), expect(12min, none), counts(13min, SymbolErrors, 8), expect(15min, symbol_warning), expect(35min, none)}},
  {"symbol errors with damage", {counts(10min, SymbolErrors, 9), counts(10min, ReceiveErrors, 50), expect(12min, {"RdmaSymbolErrors critical"})}},
  {"a burst that the long window keeps, across a restart",
   {counts(10min, SymbolErrors, 100), expect(1h, symbol_warning), restart(61min), expect(2h, symbol_warning), expect(22h, symbol_warning), expect(25h, none)}},
  {"ack ends the long window", {counts(10min, SymbolErrors, 100), expect(30min, symbol_warning), {31min, Happening::Ack}, expect(33min, none)}},
  {"damaged packets", {counts(10min, ReceiveErrors, 9), expect(12min, none), counts(13min, ReceiveErrors, 1), expect(15min, link_errors), expect(30min, none)}},
  {"an integrity error, across a restart",
   {counts(10min, IntegrityErrors, 1), expect(12min, link_errors), restart(13min), expect(26min, link_errors), expect(30min, none)}},
  {"errors while the daemon was stopped", {expect(5min, none), counts(10min + 10s, ReceiveErrors, 500), restart(10min + 10s), expect(15min, none)}},
  {"a counter that sticks", {counts(10min, ReceiveErrors, 50), counts(12min, ReceiveErrors, 70'000), expect(1h, {"RdmaLinkErrors warning", "RdmaCounterSaturated info"})}},
  {"discards until the counter sticks", {counts(10min, TransmitDiscards, 9000), counts(12min, TransmitDiscards, 70'000), expect(1h, {"RdmaPacketLoss critical", "RdmaCounterSaturated info"})}, 1'000'000},
  {"a drop, across a restart", {counts(10min, LinkDowned, 1), expect(12min, dropped), restart(20min), expect(80min, dropped), expect(90min, none)}},
  {"a retraining is no drop", {counts(10min, Retrainings, 1), expect(12min, none)}},
  {"a drop and symbol errors are two faults",
   {counts(10min, LinkDowned, 1), counts(15min, SymbolErrors, 9), expect(17min, {"RdmaLinkDowned warning", "RdmaSymbolErrors warning"})}},
  {"flapping takes the place of a drop, and holds for a window after the last",
   {counts(10min, LinkDowned, 1), expect(12min, dropped), counts(15min, Retrainings, 1), counts(50min, LinkDowned, 1), expect(52min, flapping),
    expect(105min, flapping), expect(2h, none)}},
  {"flapping, across a restart", {counts(10min, LinkDowned, 3), restart(15min), expect(75min, flapping), expect(85min, none)}},
  {"a few discards on an idle port", {counts(10min, TransmitDiscards, 90), expect(12min, none)}},
  {"discards that are a tiny share", {counts(10min, TransmitDiscards, 1000), expect(12min, {"RdmaPacketLoss warning"}), expect(25min, none)}, 1'000'000},
  {"discards under load, across a restart",
   {counts(10min, TransmitDiscards, 9000), expect(12min, loss), restart(13min), expect(21min, loss), expect(25min, none)}, 1'000'000},
  {"a narrow link, across a restart", {{10min, Happening::NarrowLink}, expect(17min, {"RdmaLinkDegraded warning"}), restart(18min), expect(40min, {"RdmaLinkDegraded warning"})}},
  {"blindness resolves nothing",
   {counts(10min, ReceiveErrors, 50), {12min, Happening::Unreadable}, expect(1h, {"RdmaLinkErrors warning", "RdmaSourceStale warning"})}},
  {"a store that cannot be made", {expect(2min, {"RdmaStoreFailing warning"})}, 0, "", "/dev/null/state"},
  {"a custom rule on growth, across a restart", {counts(10min, Vl15Dropped, 50), expect(12min, custom), restart(13min), expect(21min, custom), expect(25min, none)},
   0, "custom_rules: [{name: Mine, counter: port_vl15_dropped, warning: 5, fabric: true}]"},
  {"a custom rule on a ratio", {counts(10min, TransmitWait, 1'000'000), expect(11min, none), counts(20min, TransmitWait, 9'000'000), expect(21min, custom)},
   10'000, "custom_rules: [{name: Mine, counter: port_xmit_wait, per: port_xmit_packets, warning: 1, fabric: true}]"},
  {"a custom rule on bytes", {counts(10min, ReceiveData, 1000), expect(11min, custom)},
   0, "custom_rules: [{name: Mine, counter: port_receive_bytes, warning: 4000, fabric: true}]"},
};
// clang-format on

}  // namespace

TEST_CASE("one story raises the same alerts on a node and in the fabric", "[parity]") {
  for (const SharedStory& story : stories) {
    DYNAMIC_SECTION(story.title) {
      tell(story);
    }
  }
}

TEST_CASE("every rule that both daemons raise has such a story", "[parity]") {
  Names told;
  for (const SharedStory& story : stories) {
    for (const Beat& beat : story.beats) {
      for (const std::string& alert : beat.alerts.value_or(none))
        told.insert(alert.substr(0, alert.find(' ')));
    }
  }
  for (const Rule& rule : builtin_rules()) {
    // No port shows these to both: a node reads FEC counters and modules only on Ethernet.
    if (rule.id == RuleId::SignalDegraded || rule.id == RuleId::Optics) continue;
    INFO(rule.name);
    CHECK(told.contains(rule.name) == (rule.raised_by == RaisedBy::Both));
  }
}

TEST_CASE("any run of errors and restarts raises the same alerts in both", "[parity]") {
  std::minstd_rand random(Catch::rngSeed() + 1);
  constexpr std::array errors{SymbolErrors, ReceiveErrors, IntegrityErrors,
                              LinkDowned,   Retrainings,   TransmitDiscards};
  for (int run = 0; run < 20; ++run) {
    SharedStory story{"random story " + std::to_string(run), {}, random() % 2 * 100'000};
    // No window, with or without clear_after, ends near a multiple of this.
    for (Duration after = 21min; after < 3h; after += 21min) {
      const fabric::Pma counter = errors.at(random() % errors.size());
      const std::uint64_t amount = counter == TransmitDiscards  ? 2000
                                   : counter == IntegrityErrors ? 1
                                                                : 1 + random() % 12;
      story.beats.push_back(random() % 5 == 0 ? restart(after + 10s) : counts(after + 10s, counter, amount));
      story.beats.push_back({after + 100s, Happening::Expect});
    }
    tell(story);
  }
}

TEST_CASE("a stuck counter keeps a cable's alert up only if its end raised it", "[parity]") {
  const auto counter = GENERATE(TransmitDiscards, SymbolErrors, ReceiveErrors, LinkDowned);
  const bool raised_at_stuck_end = GENERATE(false, true);
  INFO(layout_of(counter).spelling << (raised_at_stuck_end ? " at its own end" : " at the other end"));
  FabricStory story("rules: {RdmaCounterSaturated: {enabled: false}, RdmaPacketLoss: {min_packet_rate: 0}}");
  const auto [leaf, port] = *story.subnet["spine"].ports[1].peer;
  std::uint64_t& far = story.subnet.nodes[leaf].ports[port].counters[counter];
  if (!raised_at_stuck_end) far = 70'000;
  REQUIRE(story.after(5min).alerts().empty());
  story.counter("spine", 1, counter) = raised_at_stuck_end ? 70'000 : 200;
  REQUIRE(story.after(2min).alerts().size() == 1);
  CHECK(story.after(26h).alerts().size() == (raised_at_stuck_end ? 1 : 0));
}

TEST_CASE("the fabric runs only the custom rules that ask for it, on the ports that they match", "[parity]") {
  FabricStory story(R"(custom_rules:
    - {name: NodesOnly, counter: port_vl15_dropped, warning: 5}
    - {name: Leaves, match: "leaf*", counter: port_vl15_dropped, warning: 5, fabric: true, next_step: Look.})");
  story.after(1min).counter("leaf2", 1, Vl15Dropped) = story.counter("spine", 1, Vl15Dropped) = 50;
  REQUIRE(story.after(1min).alerts() == Names{"Leaves leaf2/1 custom warning"});
  CHECK_THAT(story.health().alerts()[0].message,
             ContainsSubstring("port_vl15_dropped at leaf2/1 (rule Leaves) grew by 50"));
  CHECK(story.health().alerts()[0].next_step == "Look.");
  story.engine->reconfigure(Config{});
  CHECK(story.after(1s).alerts().empty());
}

}  // namespace rdmawatch::test
