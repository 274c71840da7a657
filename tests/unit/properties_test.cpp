#include <rapidcheck.h>

#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/model/counter_step.hpp"
#include "rdmawatch/model/growth_window.hpp"
#include "support/catch.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

// RapidCheck's own ranges start small, and the edges are what matters.
template <typename T>
T pick(T least, T most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<T>(least, most + 1));
}

template <typename Property>
void check_property(const std::string& name, Property property) {
  CHECK(rc::check(name, property));
}

}  // namespace

TEST_CASE("counter arithmetic holds for any readings", "[model]") {
  check_property("a wrapping counter loses nothing", [] {
    const Width width{32};
    const auto start = width.maximum() - pick<std::uint64_t>(0, 1 << 20);
    const auto growth = pick<std::uint64_t>(0, width.maximum() / 2);
    const CounterStep step = step_between(start, (start + growth) & width.maximum(), width, {});
    RC_ASSERT(step.growth == growth && !step.reset);
  });
  check_property("a fall is a reset for a counter that sticks, and after a device's reset",
                 [](std::uint32_t one, std::uint32_t other, bool sticks) {
                   RC_PRE(one != other);
                   const auto [low, high] = std::minmax(one, other);
                   const CounterStep step =
                       step_between(high, low, {32, sticks ? Overflow::Sticks : Overflow::Wraps},
                                    {.device_reset = !sticks});
                   RC_ASSERT(step.reset && step.growth == low);
                 });
  check_property("a wrap never exceeds what the link could carry",
                 [](std::uint32_t before, std::uint32_t after, std::uint32_t capacity) {
                   const CounterStep step = step_between(before, after, {32}, {.link_capacity = capacity});
                   RC_ASSERT(after >= before || step.reset || step.growth <= capacity);
                 });
  check_property("a thinned window sums to what every reading would", [] {
    GrowthWindow window;
    std::vector<std::pair<MonoTime, std::uint64_t>> readings;
    MonoTime now(1000h);
    for (int count = pick(1, 600); count > 0; --count) {
      readings.emplace_back(now += pick(1, 400'000) * 1ms, pick(0, 1000));
      window.add(now, readings.back().second);
    }
    const MonoTime start = window_start(now, pick(1, 86'400) * 1s);
    std::uint64_t exact = 0;
    for (const auto& [at, growth] : readings) exact += at > start ? growth : 0;
    RC_ASSERT(window.since(start) == exact);
  });
}

TEST_CASE("rule timing holds for any course of a condition", "[health]") {
  enum Seen { Fault, Fine, Unknown };
  check_property("an alert changes exactly when `for` or `clear_after` of known time has passed", [] {
    const Duration hold = pick(0, 20) * 1s;
    const Duration clear_after = pick(0, 20) * 1s;
    AlertTracker tracker;
    Instant now = story_start;
    bool firing = false;
    std::optional<Seen> last_known;
    Duration lasted{};
    for (int run = pick(1, 30); run > 0; --run) {
      const auto seen = static_cast<Seen>(pick(0, 2));
      for (int tick = pick(1, 15); tick > 0; --tick) {
        const Duration step = pick(1, 3) * 1s;
        Judgement judgement{"mlx5_0", hold, clear_after, seen != Unknown};
        if (seen == Fault) judgement.findings.push_back({Severity::Warning});
        tracker.update(
            "Rule", {{UnitId{}, judgement}}, [](const UnitId&) { return false; }, now = now + step);
        if (seen != Unknown) lasted = std::exchange(last_known, seen) == seen ? lasted + step : 0s;
        if (seen == Fault && lasted >= hold) firing = true;
        if (seen == Fine && lasted >= clear_after) firing = false;
        RC_ASSERT(tracker.firing().size() == (firing ? 1U : 0U));
      }
    }
  });
}

}  // namespace rdmawatch::test
