#include <random>
#include <set>

#include "rdmawatch/model/counter_set.hpp"
#include "rdmawatch/model/identity.hpp"
#include "support/catch.hpp"

using namespace rdmawatch;

namespace {

constexpr Width wraps32{32};
constexpr Width sticks16{16, Overflow::Sticks};

struct ReadingFeed {
  CounterSet counters;
  IngestContext context;

  IngestOutcome read(std::vector<RawCounter> raw, Origin origin = Origin::Pma) {
    context.at = context.at + 15s;
    context.source = origin == Origin::Pma ? Source::Counters : Source::DriverCounters;
    const CounterBlock block{origin, PortNumber{1}, "", std::move(raw)};
    return counters.ingest(std::array{&block}, context);
  }
  const Series& operator[](std::string_view name) const {
    return counters.series().at({&known_counter(name)});
  }
  std::uint64_t recent(std::string_view name) const {
    return counters.growth((*this)[name], MonoTime::min()).count;
  }
};

}  // namespace

TEST_CASE("a fall is a wrap only where a wrap is believable", "[model]") {
  CHECK(step_between(UINT32_MAX - 4, 5, wraps32, {}).growth == 10);
  CHECK_FALSE(step_between(UINT32_MAX - 4, 5, wraps32, {}).reset);
  CHECK(step_between(UINT32_MAX - 4, 5, wraps32, {.device_reset = true}).growth == 5);
  CHECK(step_between(UINT32_MAX - 4, 5, wraps32, {.link_capacity = 9}).reset);
  CHECK(step_between(700, 2, wraps32, {}).growth == 2);
  CHECK(step_between(65530, 3, sticks16, {}).growth == 3);
  // Per-queue-pair sets can lift a 32-bit counter past 2^32.
  CHECK(step_between(5'000'000'000, 7, wraps32, {}).reset);
}

TEST_CASE("a data counter at 2^32-1 is stuck unless the card is known to be 64-bit", "[model]") {
  ReadingFeed narrow;
  narrow.read({{"port_xmit_data", UINT32_MAX}, {"link_downed", 255}, {"symbol_error", 65534}});
  CHECK(narrow["port_transmit_bytes"].saturated);
  CHECK(narrow["port_link_downed"].saturated);
  CHECK_FALSE(narrow["port_symbol_errors"].saturated);
  ReadingFeed wide;
  wide.read({{"port_xmit_data", UINT32_MAX}, {"unicast_xmit_packets", 1}, {"port_xmit_wait", UINT32_MAX}});
  CHECK_FALSE(wide["port_transmit_bytes"].saturated);
  CHECK(wide["port_transmit_wait_ticks"].saturated);
}

TEST_CASE("totals carry on across resets, failures and restarts", "[model]") {
  ReadingFeed feed;
  feed.read({{"symbol_error", 900}, {"port_xmit_data", 1000}});
  CHECK(feed["port_symbol_errors"].total == 0);
  CHECK(feed["port_transmit_bytes"].value(known_counter("port_transmit_bytes")) == 4000);
  feed.read({{"symbol_error", 905}});
  feed.read({{"symbol_error", std::nullopt}});
  CHECK(feed["port_symbol_errors"].presence == Presence::Unreadable);
  CHECK(feed.read({{"symbol_error", 2}}).reset.size() == 1);
  CHECK(feed["port_symbol_errors"].total == 7);

  ReadingFeed restarted{CounterSet(feed.counters.totals())};
  restarted.read({{"symbol_error", 12}});
  CHECK(restarted["port_symbol_errors"].total == 17);
  CHECK(restarted.recent("port_symbol_errors") == 0);
}

TEST_CASE("a falling 64-bit counter shows that its 32-bit neighbour was reset", "[model]") {
  ReadingFeed feed;
  feed.read({{"out_of_sequence", UINT32_MAX - 9}, {"np_cnp_sent", 500}}, Origin::Driver);
  feed.read({{"out_of_sequence", 1}, {"np_cnp_sent", 0}}, Origin::Driver);
  CHECK(feed["out_of_sequence"].total == 1);
}

TEST_CASE("errors of an interval in which the link fell are counted, but are no news", "[model]") {
  ReadingFeed feed;
  feed.read({{"symbol_error", 0}, {"link_downed", 0}});
  feed.read({{"symbol_error", 4000}, {"link_downed", 1}});
  feed.read({{"symbol_error", 4002}, {"link_downed", 1}});
  CHECK(feed["port_symbol_errors"].total == 4002);
  CHECK(feed.recent("port_symbol_errors") == 2);
}

TEST_CASE("a series does not switch to another spelling while its own fails", "[model]") {
  ReadingFeed feed;
  feed.read({{"rcvd_pkts", 9'000'000}}, Origin::Driver);
  feed.read({{"port_rcv_packets", 100}});
  feed.read({{"port_rcv_packets", std::nullopt}});
  feed.read({{"rcvd_pkts", 9'000'500}}, Origin::Driver);
  CHECK(feed["port_receive_packets"].presence == Presence::Unreadable);
  feed.read({{"port_rcv_packets", 130}});
  CHECK(feed["port_receive_packets"].total == 30);
}

TEST_CASE("a growth window is exact on its grid, and small", "[model]") {
  std::minstd_rand random(7);
  GrowthWindow window;
  std::vector<std::pair<MonoTime, std::uint64_t>> all;
  MonoTime now(-5h);
  for (int reading = 1; reading <= 12'000; ++reading) {
    now += 1s + std::chrono::milliseconds(random() % 28'000);
    window.add(now, all.emplace_back(now, random() % 100).second);
    if (reading % 500 != 0) continue;
    for (const Duration length : std::array<Duration, 5>{3s, 1min, 12min, 1h, 24h}) {
      const MonoTime start = window_start(now, length);
      std::uint64_t expected = 0;
      for (const auto& [at, growth] : all) expected += at > start ? growth : 0;
      REQUIRE(window.since(start) == expected);
      REQUIRE(now - start >= length - length / 16);
    }
  }
  CHECK(window.points() < 260);
}

TEST_CASE("the catalog is consistent", "[model]") {
  std::set<std::string_view> names;
  std::set<std::string_view> spelled;
  for (const SpellingTable& table : all_spellings()) {
    for (const Spelling& row : table.rows) {
      INFO(row.name);
      const Counter* counter = find_counter(row.counter);
      REQUIRE(counter != nullptr);
      CHECK((row.name.find_first_of("#@") != std::string_view::npos) == !counter->detail_label.empty());
      spelled.insert(row.counter);
    }
  }
  for (const Counter& counter : all_counters()) {
    INFO(counter.name);
    CHECK(names.insert(counter.name).second);
    CHECK(spelled.contains(counter.name) == (counter.kind != CounterKind::Untyped));
  }
}

TEST_CASE("identity is the PCI address, else a unique GUID, else the name", "[model]") {
  const Listing all{
      {.name = "pf", .pci_address = "0000:01:00.0", .guid = Guid{1}},
      {.name = "sf", .pci_address = "0000:01:00.0", .guid = Guid{2}, .function = FunctionKind::Sub},
      {.name = "shared0", .pci_address = "0000:02:00.0", .guid = Guid{3}},
      {.name = "shared1", .pci_address = "0000:02:00.0", .guid = Guid{4}},
      {.name = "twin", .guid = Guid{4}}};
  CHECK(identify(all[0], all).text == "pci:0000:01:00.0");
  CHECK(identify(all[1], all).text == "guid:0x0000000000000002");
  CHECK(identify(all[2], all).text == "guid:0x0000000000000003");
  CHECK(identify(all[3], all).text == "name:shared1");
}
