#include <future>
#include <thread>

#include "rdmawatch/service/worker_pool.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

using namespace rdmawatch;
using test::Story;

namespace {

// Steps through time, and returns when each read of one source of `device` began.
std::vector<Duration> read_times(Story& story, const std::string& device, Source source, Duration until,
                                 std::optional<Duration> takes = 0s) {
  std::vector<Duration> times;
  for (; story.now.mono < test::story_start.mono + until; story.now = story.now + 100ms) {
    for (const ReadJob& job : story.runtime.poller->take_due(story.now)) {
      const bool watched = job.request->entry.name == device && job.source == source;
      if (watched) times.push_back(story.now.mono - test::story_start.mono);
      if (!watched || takes) story.runtime.poller->finish(job, job.read(), watched ? *takes : 0s, story.now);
    }
  }
  return times;
}

}  // namespace

TEST_CASE("reads keep a fixed rate; devices are read together, in staggered groups of 16", "[service]") {
  const auto times_of = [](const std::string& name) {
    Story story({{0s,
                  [](SimulatedNode& node) {
                    while (node.devices.size() < 17) {
                      const auto number = static_cast<unsigned>(node.devices.size());
                      SimulatedDevice& device =
                          node.devices.emplace_back(simulated_infiniband_adapter(8 + number));
                      device.entry.name = "extra" + std::to_string(number);
                      device.entry.pci_address = "0001:" + std::to_string(10 + number) + ":00.0";
                    }
                  }}},
                "devices: {include: ['*']}");
    return read_times(story, name, Source::Counters, 61s, 300ms);
  };
  CHECK(times_of("mlx5_0") == std::vector<Duration>{0s, 15s, 30s, 45s, 60s});
  CHECK(times_of("extra15") == times_of("mlx5_0"));
  CHECK(times_of("extra16") == std::vector<Duration>{0s, 9300ms, 24300ms, 39300ms, 54300ms});
}

TEST_CASE("the rules rest between counter readings while all is well, but not once a state changes",
          "[service]") {
  Story story({{63s, [](SimulatedNode& node) { node.port("mlx5_0").drop_link(); }}});
  story.at(62s);
  CHECK(story.runtime.engine->next_tick() > story.now.mono + 10s);
  story.at(64s);
  CHECK(story.runtime.engine->next_tick() == story.now.mono + 2s);
}

TEST_CASE("a read that hangs is not repeated, and costs only its own series", "[service]") {
  Story story({});
  CHECK(read_times(story, "mlx5_0", Source::Counters, 2min, std::nullopt).size() == 1);
  const std::string metrics = story.metrics();
  CHECK_THAT(metrics, ContainsSubstring(R"(rdmawatch_source_up{source="counters",device="mlx5_0"} 0)"));
  CHECK_THAT(metrics, !ContainsSubstring(R"(rdmawatch_port_symbol_errors_total{device="mlx5_0")"));
  CHECK_THAT(metrics, ContainsSubstring(R"(rdmawatch_port_symbol_errors_total{device="mlx5_4")"));
  CHECK_THAT(metrics, ContainsSubstring(R"(rdmawatch_port_up{device="mlx5_0",port="1"} 1)"));
}

TEST_CASE("a slow source is read less often", "[service]") {
  Story story({});
  CHECK(read_times(story, "mlx5_0", Source::Counters, 100s, 10s) == std::vector<Duration>{0s, 15s, 45s, 90s});
}

TEST_CASE("a heavily paused netdev is read every second until it calms", "[service]") {
  const auto paused = [](double share) {
    return [share](SimulatedNode& node) {
      node.port("mlx5_4").wire()["tx_prio3_pause_duration"].per_second = share * 1e6;
    };
  };
  Story story({{0s, paused(0.3)}, {1min, paused(0)}});
  story.at(30s);
  CHECK(read_times(story, "mlx5_4", Source::Ethtool, 41s).size() == 10);
  story.at(70s);
  CHECK(read_times(story, "mlx5_4", Source::Ethtool, 100s).size() == 2);
}

TEST_CASE("a renamed device keeps its past", "[service]") {
  Story story({{1min, [](SimulatedNode& node) { node.port("mlx5_0").pma["symbol_error"].value = 2; }},
               {2min, [](SimulatedNode& node) { node.device("mlx5_0").entry.name = "ibp24s0"; }}});
  const std::string metrics = story.at(2min + 3s).metrics();
  CHECK_THAT(metrics,
             ContainsSubstring(
                 R"(rdmawatch_baseline_delta{device="ibp24s0",port="1",counter="port_symbol_errors"} 2)"));
  CHECK_THAT(metrics, !ContainsSubstring("mlx5_0"));
}

TEST_CASE("urgent work goes before what is waiting", "[service]") {
  WorkerPool pool(1);
  std::promise<void> release;
  std::string order;
  pool.submit([stuck = release.get_future().share()] { stuck.wait(); });
  pool.submit([&] { order += "c"; });
  pool.submit({[&] { order += "a"; }, [&] { order += "b"; }}, {[&] { order += "d"; }});
  release.set_value();
  REQUIRE(pool.wait_until_idle(30s));
  CHECK(order == "abcd");
}

TEST_CASE("work waiting behind a stuck thread gets a thread of its own", "[service]") {
  WorkerPool pool(4);
  std::promise<void> release;
  std::promise<void> ran;
  pool.submit([stuck = release.get_future().share()] { stuck.wait(); });
  pool.submit([&] { ran.set_value(); });
  while (const auto again = pool.relieve()) std::this_thread::sleep_until(*again);
  CHECK(ran.get_future().wait_for(30s) == std::future_status::ready);
  CHECK_FALSE(pool.wait_until_idle(1ms));
  release.set_value();
  CHECK(pool.wait_until_idle(30s));
}
