#include "rdmawatch/base/fold.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/port_course.hpp"
#include "support/catch.hpp"

#include <random>

using namespace rdmawatch;

TEST_CASE("a folded line fits, and loses nothing but blanks", "[outputs]") {
  const std::vector<std::string> pieces{" ",  " ",           "  ", "a",       "mlx5_0/1", "é",
                                        "漢", "'rdmawatch ", "'",  "\x1b[1m", "\x1b[0m"};
  const auto without_blanks = [](std::string text) {
    std::erase(text, ' ');
    return text;
  };
  std::mt19937 chance(Catch::rngSeed());
  for (int round = 0; round < 500; ++round) {
    std::string line;
    for (auto count = chance() % 60; count > 0; --count) line += pieces[chance() % pieces.size()];
    const std::size_t columns = 2 + chance() % 40;
    const std::vector<std::string> lines = fold(line, columns);
    INFO(line << " in " << columns);
    REQUIRE(without_blanks(join(lines, "")) == without_blanks(line));
    REQUIRE(std::ranges::all_of(lines, [&](const std::string& one) { return width_of(one) <= columns; }));
  }
}

TEST_CASE("folding counts columns, and keeps a command whole", "[outputs]") {
  CHECK(width_of("\x1b[1;31mé漢▁\x1b[0m") == 4);
  CHECK(join(fold("Then run 'rdmawatch ack mlx5_0/1'. Done.", 30), "|") ==
        "Then run|'rdmawatch ack mlx5_0/1'.|Done.");
  CHECK(join(fold("Run 'rdmawatch ack mlx5_0/1'.", 20), "|") == "Run 'rdmawatch ack|mlx5_0/1'.");
}

TEST_CASE("a moment has its zone and its age", "[base]") {
  const WallTime now = from_unix_seconds(1'800'000'000);
  CHECK(format_moment(now - 5min - 10s, now) == "07:54:50 UTC (5m ago)");
  CHECK(format_moment(now - 26h, now) == "2027-01-14 06:00:00 UTC (1d2h ago)");
  CHECK(format_moment(now + 2h, now) == "10:00:00 UTC (in 2h)");
  CHECK(format_moment(now - 200ms, now) == "07:59:59 UTC (just now)");
}

TEST_CASE("a port's course adds up the steps of each slice, and leaves gaps unmeasured", "[outputs]") {
  const WallTime now = from_unix_seconds(1'800'000'000) + 7min;
  const UnitId port{{"card"}, PortNumber{1}};
  PortCourses courses(now, 20min, 10min);
  for (const Duration before : {2min, 7min, 37min})
    courses.add({port,
                 "mlx5_0",
                 now - before,
                 false,
                 {{"port_receive_bytes//", {100'000, 0, 100s}},
                  {"port_symbol_errors//", {3, 0, 100s}},
                  {"port_receive_errors//", {1, 0, 100s}},
                  {"pfc_pause_sent_seconds/3/", {10'000'000, 0, 100s}},
                  {"pfc_pause_sent_seconds/4/", {1'000'000, 0, 100s}}}});
  const std::vector<PortSlice> slices = courses.of(port);
  REQUIRE(slices.size() == 3);
  CHECK_FALSE((slices[0].errors_per_minute || slices[1].errors_per_minute || slices[2].bits_per_second.sent));
  CHECK(*slices[2].errors_per_minute == Approx(2.4));
  CHECK(slices[2].commonest_error->name == "port_symbol_errors");
  CHECK(slices[2].bits_per_second.received == 8000);
  CHECK(*slices[2].paused_share.sent == Approx(0.1));
}
