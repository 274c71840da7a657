// No loss is silent, in either daemon.
#include <sqlite3.h>

#include <filesystem>

#include "rdmawatch/service/node/routes.hpp"
#include "support/catch.hpp"
#include "support/fabric_story.hpp"
#include "support/files.hpp"

namespace rdmawatch::test {
namespace {

namespace fs = std::filesystem;

// A node with a bad cable and a store on disk.
struct StoredNode {
  explicit StoredNode(const std::string& folder) : state_dir(folder) { start(); }

  void start() {
    store = std::make_shared<Store>(state_dir);
    engine.emplace(config, hardware->host(), hardware->list(config.health.filter, now)->admitted, store, now);
    poller.emplace(*hardware, *engine, now);
  }
  StoredNode& after(Duration span) {
    fast_forward(*poller, *engine, now, now.mono + span);
    now = now + span;
    return *this;
  }
  std::string get(const std::string& name, const http::Query& query = {}) {
    std::string body;
    route(node_routes(*engine, false, [this] { return now; }), {"GET", "/api/v1/" + name, query},
          [&](const http::Response& answer) { body = http::whole(answer).body; });
    return body;
  }
  const Series& symbol_errors() const {
    return engine->health().node().devices().at(0)->ports.begin()->second.counters.series().at(
        {&known_counter("port_symbol_errors")});
  }

  std::string state_dir;
  Config config = config_of("devices: {include: mlx5_0}\nintervals: {state: 15s}");
  Instant now = story_start;
  std::unique_ptr<Hardware> hardware = simulate(
      {.steps = {{1min,
                  [](SimulatedNode& node) { node.port("mlx5_0").pma["symbol_error"].per_second = 0.1; }}}},
      now.mono, {});
  std::shared_ptr<Store> store;
  std::optional<NodeEngine> engine;
  std::optional<Poller> poller;
};

void lose(const TempDir& folder, const std::string& how) {
  const std::string file = folder / "state/rdmawatch.db";
  if (how == "deleted") fs::remove(file);
  if (how == "deleted with its folder") fs::remove_all(folder / "state");
  if (how == "emptied") fs::resize_file(file, 0);
  if (how == "corrupt") folder.write("state/rdmawatch.db", std::string(fs::file_size(file), 'x'));
}

constexpr int current_format = 3;

// Unlike a lock, which would make each attempt wait for seconds, this keeps the store from being read at
// once.
void set_format(const TempDir& folder, int version) {
  sqlite3* database = nullptr;
  sqlite3_open((folder / "rdmawatch.db").c_str(), &database);
  REQUIRE(sqlite3_exec(database, ("PRAGMA user_version = " + std::to_string(version)).c_str(), nullptr,
                       nullptr, nullptr) == SQLITE_OK);
  sqlite3_close(database);
}

std::size_t mentions(const std::vector<Event>& timeline, const std::string& words) {
  return std::ranges::count_if(timeline, [&](const Event& event) {
    return event.worrying && event.message.find(words) != std::string::npos;
  });
}

}  // namespace

TEST_CASE("a lost store is reported, and what is in memory is written to the new one", "[service]") {
  const std::string how = GENERATE("deleted", "deleted with its folder", "emptied", "corrupt");
  INFO(how);
  const TempDir folder;
  const std::string word = how.substr(0, how.find(' '));
  SECTION("on a node") {
    StoredNode node(folder / "state");
    const std::uint64_t total = node.after(20min).symbol_errors().total;
    lose(folder, how);
    node.after(31s).engine.reset();
    CHECK(mentions(*node.store->events({}), word) == 1);
    const StoredState stored = *node.store->load();
    CHECK(stored.active_baseline->taken == story_start.wall);
    CHECK(names_of(stored.remembered.alerts) == Names{"RdmaSymbolErrors mlx5_0/1 warning"});
    CHECK(stored.remembered.totals.rbegin()->second.at("port_symbol_errors//").total >= total);
  }
  SECTION("in a fabric where nothing else happens") {
    FabricStory story("", 2, 2, folder / "state");
    story.after(7min);
    lose(folder, how);
    story.after(30s);
    CHECK(mentions(*story.store->events({}), word) == 1);
    CHECK(fabric::parse_accepted(story.store->load()->documents.at("fabric_cables"))->size() ==
          cables_of(story.health().last_snapshot()->subnet).size());
    CHECK(story.store->load()->documents.contains("fabric_master"));
  }
}

TEST_CASE("a store that was emptied while the daemon was stopped is reported", "[service]") {
  const TempDir folder;
  StoredNode node(folder / "state");
  node.after(1min).engine->close(node.now);
  lose(folder, "emptied");
  node.start();
  CHECK_THAT(node.get("events"), ContainsSubstring("was emptied"));
}

TEST_CASE("a node takes up a store that it could not read at its start", "[service]") {
  const TempDir folder;
  StoredNode node(folder.path());
  const WallTime since = node.after(20min).engine->health().alerts().at(0).since;
  node.engine->close(node.now);
  set_format(folder, 99);
  node.start();
  CHECK(names_of(node.after(10min).engine->health().alerts()).contains("RdmaStoreFailing this node warning"));
  CHECK(node.engine->health().baseline().name.empty());

  set_format(folder, current_format);
  node.after(6min);
  CHECK(names_of(node.engine->health().alerts()) == Names{"RdmaSymbolErrors mlx5_0/1 warning"});
  CHECK(node.engine->health().alerts().at(0).since == since);
  CHECK(node.engine->health().baseline().taken == story_start.wall);
  CHECK(node.symbol_errors().total == node.symbol_errors().raw);
  CHECK(Json::parse(node.get("history", {{"counters", "symbol_error"}}))["series"][0]["points"].size() == 8);
}

TEST_CASE("a store that is taken up late brings back no mended fault, and undoes no ack", "[service]") {
  const TempDir folder;
  StoredNode node(folder.path());
  const auto link_at = [](double gigabits) {
    return [=](SimulatedNode& simulated) {
      simulated.port("mlx5_0").status.link_rate = {BitRate::gigabits(gigabits), 4, "NDR"};
    };
  };
  const bool mended = GENERATE(true, false);
  node.hardware =
      simulate({.steps = {{5min, link_at(100)}, {11min, link_at(mended ? 400 : 100)}}}, node.now.mono, {});
  node.engine->close(node.now);
  node.start();
  REQUIRE(names_of(node.after(10min).engine->health().alerts()) ==
          Names{"RdmaLinkDegraded mlx5_0/1 warning"});
  node.engine->close(node.now);
  set_format(folder, 99);
  node.now = node.now + 2min;
  node.start();
  node.after(2min);
  if (!mended) REQUIRE(node.engine->acknowledge("mlx5_0", node.now, {}));
  set_format(folder, current_format);
  for (int look = 0; look < 20; ++look)
    REQUIRE_FALSE(
        names_of(node.after(15s).engine->health().alerts()).contains("RdmaLinkDegraded mlx5_0/1 warning"));
  CHECK(node.engine->state().loaded());
}

TEST_CASE("a store that is lost just before a stop is reported, and written anew", "[service]") {
  const TempDir folder;
  FabricStory story("", 2, 2, folder / "state");
  story.after(7min);
  lose(folder, "deleted");
  story.engine->close(story.now());
  CHECK(mentions(*story.store->events({}), "was deleted") == 1);
  CHECK(story.store->load()->documents.contains("fabric_cables"));
}

TEST_CASE("the fabric takes up a store that it could not read at its start", "[service]") {
  const TempDir folder;
  FabricStory story("", 2, 2, folder.path());
  story.after(1min).engine->close(story.now());
  story.subnet.unplug("spine", 2);
  set_format(folder, 99);
  story.start();
  CHECK_FALSE(story.after(3min).alerts().contains("RdmaFabricSwitchDown leaf2 switch_down critical"));
  set_format(folder, current_format);
  CHECK(story.after(3min).alerts().contains("RdmaFabricSwitchDown leaf2 switch_down critical"));
}

TEST_CASE("what was dropped while the store failed is mentioned afterwards", "[service]") {
  const TempDir folder;
  folder.write("blocked", "a file where the folder should be");
  StoredNode node(folder / "blocked/state");
  for (int count = 0; count < 1200; ++count) node.engine->note({.at = node.now.wall, .message = "news"});
  node.after(12h);
  fs::remove(folder / "blocked");
  const auto timeline = *node.after(1min).store->events({.limit = 5});
  CHECK(mentions(timeline, "history from 2027-01-15 08:00:00 UTC to 2027-01-15 11:40:00 UTC was dropped") ==
        1);
  CHECK(mentions(timeline, "events from 2027-01-15 08:00:00 UTC to 2027-01-15 08:00:00 UTC were dropped") ==
        1);
}

TEST_CASE("long answers hold each event and each point once, in order", "[service]") {
  const TempDir folder;
  StoredNode node(folder.path());
  const UnitId port{node.engine->health().node().devices().at(0)->id, PortNumber{1}};
  constexpr int rows = 9000;
  StoreUpdate past;
  for (int row = rows; row > 0; --row) {
    const Movement one{1, 1, history_step};
    past.history.push_back({port,
                            "mlx5_0",
                            story_start.wall - row * history_step,
                            false,
                            {{"port_symbol_errors//", one}, {"port_receive_errors//", one}}});
    past.events.push_back({.at = story_start.wall, .kind = EventKind::Link, .message = std::to_string(row)});
  }
  REQUIRE(node.store->write(past));

  for (const auto& [step, points] : {std::pair{"5m", rows}, {"15m", rows / 3}, {"1h", rows / 12}}) {
    const std::string text = node.get("history", {{"since", "35d"}, {"step", step}});
    const Json answer = Json::parse(text);
    CHECK((to_text(answer) == text));
    REQUIRE(answer["series"].size() == 2);
    for (const Json& series : answer["series"]) {
      CHECK(std::ssize(series["points"]) == points);
      CHECK(std::ranges::all_of(
          series["points"], [each = rows / points](const Json& point) { return point["growth"] == each; }));
      CHECK(std::ranges::is_sorted(series["points"], {},
                                   [](const Json& point) { return text_of(point["start"]); }));
    }
  }

  node.engine->note({.at = story_start.wall, .kind = EventKind::Link, .message = "0"});
  const Json events = Json::parse(node.get("events", {{"kind", "link"}, {"limit", "700"}}))["events"];
  REQUIRE(events.size() == 700);
  for (int place = 0; place < 700; ++place) REQUIRE(events[place]["message"] == std::to_string(699 - place));
}

}  // namespace rdmawatch::test
