#include "rdmawatch/outputs/families.hpp"

#include <bit>
#include <cmath>
#include <random>

#include "rdmawatch/base/text.hpp"
#include "support/catch.hpp"

namespace rdmawatch::test {

TEST_CASE("any value parses to the number that was added", "[outputs]") {
  std::mt19937_64 random(Catch::rngSeed());
  for (int round = 0; round < 3000; ++round) {
    const double value =
        round % 2 == 0 ? std::bit_cast<double>(random()) : static_cast<double>(random() >> round % 64);
    if (!std::isnormal(value)) continue;
    Families families;
    families.add(Metric{"m", MetricType::Gauge, "", "Help."}, {}, value);
    std::string text;
    families.flush_to(text);
    std::string_view written = std::string_view(text).substr(text.rfind(' ') + 1);
    REQUIRE(take_number(written) == value);
  }
}

TEST_CASE("a histogram's bounds keep their spelling, since they are labels", "[outputs]") {
  Families families;
  families.add(Metric{"m", MetricType::Histogram, "", "Help."}, Labels().with("peer", "a\"b"),
               {3, 0.5, {{1, 5e-6}, {1, 1e-4}, {2, 0.1}, {2, 1}}});
  std::string text;
  families.flush_to(text);
  for (const std::string sample : {"5e-06\"} 1", "0.0001\"} 1", "0.1\"} 2", "1\"} 2", "+Inf\"} 3"})
    CHECK_THAT(text, ContainsSubstring(R"(m_bucket{peer="a\"b",le=")" + sample + "\n"));
}

}  // namespace rdmawatch::test
