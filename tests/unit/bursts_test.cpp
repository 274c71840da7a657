#include "rdmawatch/node/bursts.hpp"

#include <cstdint>
#include <functional>

#include "support/catch.hpp"

namespace rdmawatch::test {
namespace {

Sampling sampled(const std::function<std::uint64_t(int millisecond)>& bytes) {
  Sampling sampling;
  for (int millisecond = 0; millisecond < 5000; ++millisecond)
    sampling.slices.push_back({(millisecond + 1) * 1ms, 1ms, {bytes(millisecond)}});
  return sampling;
}

}  // namespace

TEST_CASE("bursts are found with their length and size, and a late reading is none", "[health]") {
  const Burstiness found = find_bursts(
      sampled([](int at) { return at % 500 < 20 && at % 500 != 7 ? 1'000'000 : 1000; }), Tally::Received, {});
  REQUIRE(found.bursts.size() == 10);
  CHECK(found.bursts[3].whole.span == 20ms);
  CHECK(found.bursts[3].whole.end == 1520ms);
  CHECK(found.bursts[3].whole[Tally::Received] == 19'001'000);
  CHECK(found.peak == Approx(1e9));

  CHECK(find_bursts(sampled([](int at) { return at == 70   ? 2'100'000
                                                : at == 71 ? 0
                                                           : 1'000'000; }),
                    Tally::Received, {})
            .bursts.empty());
  CHECK(find_bursts(sampled([](int at) { return at % 1000 == 0 ? 300 : 0; }), Tally::Received, {})
            .bursts.empty());
}

}  // namespace rdmawatch::test
