#include <linux/ethtool.h>

#include <cstring>
#include <filesystem>

#include "rdmawatch/node/sources/backoff.hpp"
#include "rdmawatch/node/sources/ethtool_statistics.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace rdmawatch;

namespace {

// Answers the three commands as a kernel does that refuses a count which does not match.
struct FakeNetdev {
  std::vector<std::pair<std::string, std::uint64_t>> statistics;
  std::function<void()> after_values;

  int operator()(void* command) {
    const auto count = static_cast<std::uint32_t>(statistics.size());
    if (auto* info = static_cast<ethtool_sset_info*>(command); info->cmd == ETHTOOL_GSSET_INFO) {
      info->data[0] = count;
    } else if (auto* names = static_cast<ethtool_gstrings*>(command); names->cmd == ETHTOOL_GSTRINGS) {
      if (names->len != count) names->len = 0;
      for (std::size_t i = 0; i < names->len; ++i) {
        statistics[i].first.copy(reinterpret_cast<char*>(names->data) + i * ETH_GSTRING_LEN, ETH_GSTRING_LEN);
      }
    } else {
      auto* values = static_cast<ethtool_stats*>(command);
      if (values->n_stats != count) values->n_stats = 0;
      for (std::uint32_t i = 0; i < values->n_stats; ++i) values->data[i] = statistics[i].second;
      if (after_values) std::exchange(after_values, nullptr)();
    }
    return 0;
  }
};

using Statistics = std::map<std::string, std::uint64_t>;

Statistics read_all(EthtoolStatistics& reader, FakeNetdev& netdev) {
  const auto counters = reader.read(std::ref(netdev), [](const std::string&) { return true; });
  Statistics values;
  for (const RawCounter& counter : *counters) values[counter.name] = *counter.value;
  return values;
}

}  // namespace

TEST_CASE("rate files", "[sources]") {
  CHECK(parse_link_rate("2.5 Gb/sec (1X SDR)") == LinkRate{BitRate::gigabits(2.5), 1, "SDR"});
  CHECK(parse_link_rate("10 Gb/sec (4X)") == LinkRate{BitRate::gigabits(10), 4, ""});
  CHECK(parse_link_rate("40 Gb/sec (4X FDR10)")->generation == "FDR10");
  for (const char* bad : {"", "0 Gb/sec (4X)", "fast", "40", "inf Gb/sec"}) CHECK_FALSE(parse_link_rate(bad));
}

TEST_CASE("GUIDs and states", "[sources]") {
  CHECK(parse_guid("0002:C903:00a1:b2c0") == Guid{0x0002c90300a1b2c0});
  for (const char* bad : {"0000:0000:0000:0000", "ffff:ffff:ffff:ffff", "node_guid", "12"})
    CHECK_FALSE(parse_guid(bad));
  CHECK(parse_state_number("7: Phy Test") == 7);
  CHECK_FALSE(parse_state_number("ACTIVE"));
}

TEST_CASE("a failing file is read less and less often, and at once again when it works", "[sources]") {
  Backoff backoff;
  int reads = 0;
  bool works = false;
  const auto attempt = [&] {
    return static_cast<bool>(
        backoff.attempt("file", [&]() -> Result<int> { return ++reads, works ? Result(1) : Error{"no"}; }));
  };
  for (int turn = 0; turn < 1000; ++turn) REQUIRE_FALSE(attempt());
  CHECK(reads < 25);
  works = true;
  int turns = 1;
  while (!attempt()) ++turns;
  CHECK(turns <= 64);
  CHECK(attempt());
}

TEST_CASE("ethtool values always go with the names of their moment", "[sources]") {
  EthtoolStatistics reader;
  const std::string full_length(ETH_GSTRING_LEN, 'x');
  FakeNetdev netdev{{{"rx_prio3_pause", 3}, {"  padded ", 5}, {full_length, 9}}};
  CHECK(read_all(reader, netdev) == Statistics{{"rx_prio3_pause", 3}, {"padded", 5}, {full_length, 9}});

  netdev.statistics = {{"rx_prio3_pause", 30}};
  CHECK(read_all(reader, netdev) == Statistics{{"rx_prio3_pause", 30}});

  netdev.after_values = [&] { netdev.statistics = {{"rx_prio4_pause", 4}}; };
  CHECK(read_all(reader, netdev) == Statistics{{"rx_prio4_pause", 4}});
}
