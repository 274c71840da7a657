#include "rdmawatch/store/store.hpp"

#include <sqlite3.h>

#include <filesystem>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::TempDir;

namespace {

const UnitId port{{"pci:0000:01:00.0"}, PortNumber{1}};

StoreUpdate sample_update() {
  StoreUpdate update;
  update.remembered.host = {"node1", "machine1"};
  update.remembered.totals[port]["port_symbol_errors//"] = {"symbol_error", UINT64_MAX, UINT64_MAX - 1,
                                                            test::story_start.wall};
  update.remembered.accepted[port.device] = {
      {.name = "it's", .pci_address = "0000:01:00.0", .guid = Guid{UINT64_MAX - 2}},
      {{PortNumber{1},
        {{PortNumber{1}, LinkLayer::Ethernet, "bond0", {"a", "b"}}, true, BitRate::gigabits(2.5), 4, 2}}}};
  update.remembered.alerts = {{{"RdmaPortDown", port, {"a", "3", "sent"}},
                               "it's",
                               "a",
                               Severity::Critical,
                               test::story_start.wall,
                               "down",
                               "look"}};
  update.active_baseline = {"initial",
                            BaselineKind::Initial,
                            test::story_start.wall,
                            {{port, {"it's", {{"x//", 5}}, {{"rate", "1"}}}}}};
  return update;
}

}  // namespace

TEST_CASE("what is written is recalled", "[store]") {
  const TempDir dir;
  const StoreUpdate update = sample_update();
  REQUIRE(Store(dir / "new/folder").write(update));

  const auto loaded = Store(dir / "new/folder").load();
  REQUIRE(loaded);
  const SeriesTotal& saved = loaded->remembered.totals.at(port).at("port_symbol_errors//");
  CHECK(saved.raw == UINT64_MAX);
  CHECK(saved.total == UINT64_MAX - 1);
  CHECK((loaded->remembered.accepted == update.remembered.accepted));
  CHECK(test::names_of(loaded->remembered.alerts) ==
        test::Names{"RdmaPortDown it's/1 a priority 3 sent critical"});
  CHECK((loaded->remembered.alerts[0].since == test::story_start.wall));
  CHECK(loaded->active_baseline->units.at(port).totals.at("x//") == 5);
  CHECK(loaded->active_baseline->units.at(port).facts.at("rate") == "1");
}

TEST_CASE("a second process is refused the folder until the first lets go", "[store]") {
  const TempDir dir;
  Store first(dir.path());
  Store second(dir.path());
  REQUIRE(first.claim());
  CHECK_THAT(second.claim().error().message, ContainsSubstring("another rdmawatch"));
  first.release();
  CHECK(second.claim());
}

TEST_CASE("a corrupt store is set aside, never deleted", "[store]") {
  const TempDir dir;
  for (const std::string number : {"1", "2"}) {
    const std::string garbage(5000, number[0]);
    dir.write("rdmawatch.db", garbage);
    Store store(dir.path());
    REQUIRE(store.load());
    CHECK(store.take_notices().size() == 1);
    CHECK(store.write(sample_update()));
    CHECK(test::content_of(dir / ("rdmawatch.db.set-aside-" + number)) == garbage);
  }
}

TEST_CASE("a newer release's store is left untouched", "[store]") {
  const TempDir dir;
  REQUIRE(Store(dir.path()).write(sample_update()));
  sqlite3* handle = nullptr;
  sqlite3_open((dir / "rdmawatch.db").c_str(), &handle);
  REQUIRE(sqlite3_exec(handle, "PRAGMA user_version = 99", nullptr, nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(handle);
  const std::string before = test::content_of(dir / "rdmawatch.db");

  Store store(dir.path());
  CHECK_THAT(store.load().error().message, ContainsSubstring("newer release"));
  CHECK_FALSE(store.write(sample_update()));
  CHECK((test::content_of(dir / "rdmawatch.db") == before));
}

TEST_CASE("a store that is deleted while in use is written anew", "[store]") {
  const TempDir dir;
  {
    Store store(dir / "state");
    REQUIRE(store.write(sample_update()));
    std::filesystem::remove_all(dir / "state");
    REQUIRE(store.write(sample_update()));
  }
  CHECK(Store(dir / "state").load()->active_baseline->name == "initial");
}

TEST_CASE("a cloned store is told from a repaired or renamed machine", "[store]") {
  const RememberedState remembered = sample_update().remembered;
  const Listing same_card{{.guid = Guid{UINT64_MAX - 2}}};
  const Listing other_card{{.guid = Guid{7}}};
  CHECK_FALSE(is_foreign(remembered, {"renamed", "reinstalled"}, same_card));
  CHECK_FALSE(is_foreign(remembered, {"node1", "machine1"}, other_card));
  CHECK_FALSE(is_foreign(remembered, {"renamed", "machine1"}, {}));
  CHECK(is_foreign(remembered, {"node2", "machine1"}, other_card));
  CHECK(is_foreign(remembered, {"node2", "machine2"}, {}));
}

TEST_CASE("a card replaced while the daemon was down brings no growth with it", "[store]") {
  const NodeRuntime runtime = simulate_node(test::config_of("devices: {include: mlx5_0}"),
                                            *find_scenario("replaced-card"), test::story_start);
  const Port& replaced = runtime.engine->health().node().devices().at(0)->ports.begin()->second;
  const Series& errors = replaced.counters.series().at({&known_counter("port_symbol_errors")});
  CHECK(errors.raw == 300);
  CHECK(errors.total == 0);
}

TEST_CASE("history keeps growth exactly, and tells zero from unread", "[store]") {
  Store store(std::nullopt);
  const WallTime start = test::story_start.wall;
  REQUIRE(store.write(
      {.history = {{port,
                    "a",
                    start,
                    false,
                    {{"b", {UINT64_MAX, 1234.5, 300s}}, {"c", {0, 0, 45s}}, {"d", {0, 0, 44700ms}}}},
                   {port, "a", start + 5min, true, {{"a", {7, 0.25, 300s}}}}}}));
  std::map<std::string, Movement> seen;
  REQUIRE(store.history(
      {port, start}, [](const std::string&) { return true; },
      [&](WallTime at, bool alerting, const std::string& name, const Movement& movement) {
        CHECK(alerting == (at != start));
        CHECK(seen.emplace(name, movement).second);
      }));
  CHECK(seen.at("a").growth == 7);
  CHECK(seen.at("b").growth == UINT64_MAX);
  CHECK(seen.at("b").peak_per_second == Approx(1234.5).epsilon(0.001));
  CHECK((seen.at("c").watched == 45s));
  CHECK((seen.at("d").watched == 44700ms));
}

TEST_CASE("a clock that is wrong for a moment costs an hour of history, not all of it", "[store]") {
  Store store(std::nullopt);
  StoreUpdate update;
  for (int step = 0; step < 100; ++step)
    update.history.push_back(
        {port, "a", test::story_start.wall + step * history_step, false, {{"a", {1, 1, 300s}}}});
  update.forget_before = test::story_start.wall + 10'000h;
  REQUIRE(store.write(update));
  int rows = 0;
  REQUIRE(store.history({port}, [](const std::string&) { return true; }, [&](auto&&...) { ++rows; }));
  CHECK(rows == 88);
}

TEST_CASE("a wrong clock spares the events of a store that has no history, as the fabric's", "[store]") {
  Store store(std::nullopt);
  StoreUpdate update{.documents = {{"cables", ""}}, .forget_before = test::story_start.wall + 10'000h};
  for (int step = 0; step < 10; ++step)
    update.events.push_back({.at = test::story_start.wall + step * 30min});
  REQUIRE(store.write(update));
  CHECK(store.events({})->size() == 8);
}

// An mlx5 RoCE port has about 130 series. Here 45 of them move at the rates of a full 400 Gb/s link.
TEST_CASE("35 days of 8 busy ports fit in 50 MB", "[store]") {
  const TempDir dir;
  Store store(dir.path());
  HistoryRow row{port, "mlx5_0"};
  for (int series = 0; series < 130; ++series) {
    const std::uint64_t growth = series < 10   ? 15'000'000'000'000
                                 : series < 30 ? 3'600'000'000
                                 : series < 45 ? 200'000'000
                                               : 0;
    row.series["series" + std::to_string(series)] = {growth, static_cast<double>(growth) / 200,
                                                     300s + (series % 4 == 0 ? 100ms : 0ms)};
  }
  // Every port's rows are alike, so one port stands for each of the eight.
  for (int day = 0; day < 35; ++day) {
    StoreUpdate update;
    for (int step = 0; step < 288; ++step) {
      row.start = test::story_start.wall + day * 24h + step * history_step;
      update.history.push_back(row);
    }
    REQUIRE(store.write(update));
  }
  const std::uintmax_t bytes = std::filesystem::file_size(dir / "rdmawatch.db") * 8;
  INFO(bytes << " bytes");
  CHECK(bytes < 50'000'000);
}
