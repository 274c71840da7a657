#include <random>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/signal_limits.hpp"
#include "support/catch.hpp"
#include "support/fabric_story.hpp"
#include "support/files.hpp"

namespace rdmawatch::test {
namespace {

struct PhyStory : FabricStory {
  explicit PhyStory(const std::string& more = "") : FabricStory("fabric: {phy: true}\n" + more, 1, 2) {
    subnet.add_registers();
  }

  // `errors` more in each of so many minutes.
  PhyStory& with(std::uint64_t FakePort::* counter, std::uint64_t errors, unsigned minutes) {
    for (; minutes > 0; --minutes) {
      subnet["leaf1"].ports[2].*counter += errors;
      after(1min);
    }
    return *this;
  }
};

constexpr std::uint64_t bits_in_a_minute = 60 * 200'000'000'000;
const Names thin_margin{"RdmaSignalDegraded leaf1/2 signal_degraded warning"};

}  // namespace

TEST_CASE("a vendor request is a Get that holds only a known register's index, whatever the query says",
          "[fabric]") {
  std::mt19937_64 random(1);
  for (std::size_t which = 0; which < fabric::register_count; ++which) {
    for (unsigned index = 0; index < 256; ++index) {
      const fabric::Query query{
          .agent = fabric::Agent::Vendor,
          .attribute = static_cast<fabric::Attribute>(random()),
          .modifier = static_cast<std::uint32_t>(random()),
          .criteria = {{{{128, 64}, random()}}},
          .register_read = {{static_cast<fabric::Register>(which), static_cast<std::uint8_t>(index)}}};
      const fabric::Mad mad = encode(query, {}, {});
      const Wire wire(mad);
      const unsigned id = wire.get({160, 32});
      const unsigned second_word = wire.get({320, 32});
      // Only PDDR has a second word: a page that latches nothing, and the bit for microwatts.
      const std::set<unsigned> harmless =
          id == 0x5031 ? std::set<unsigned>{0, 1, 3, 6, 0x20000003} : std::set<unsigned>{0};
      const bool names_infiniband_port = id >= 0x9000 || (mad[37] == index && mad[38] == 0x40);
      REQUIRE((mad[3] == 0x01 && wire.get({128, 16}) == 0x51 && id != 0x9014 &&
               harmless.contains(second_word) && names_infiniband_port &&
               std::ranges::count(std::span(mad).subspan(44), 0) == 256 - 44));
    }
  }
}

TEST_CASE("the daemon judges the growth of bit errors, and not what was counted before it", "[fabric]") {
  PhyStory story;
  story.subnet["leaf1"].ports[2].raw_errors = bits_in_a_minute * 100;
  CHECK(story.subnet.scan({}, {.phy = true})->assessment.health() == Health::Warning);
  CHECK(story.with(&FakePort::raw_errors, bits_in_a_minute / 250'000, 60).alerts().empty());
  CHECK(story.with(&FakePort::raw_errors, bits_in_a_minute / 100'000, 25).alerts() == thin_margin);
  CHECK(story.with(&FakePort::raw_errors, 1000, 20).alerts().empty());
}

TEST_CASE("few effective errors are no verdict, and a slow trickle of them is one in the end", "[fabric]") {
  PhyStory story;
  story.after(20min);
  // Over the limit for five minutes, but fewer than the least count.
  CHECK(story.with(&FakePort::effective_errors, 15, 1).after(3h).alerts().empty());
  CHECK(story.health().findings().empty());

  // 8e-14, where the limit is 5e-14.
  CHECK(story.with(&FakePort::effective_errors, 1, 120).alerts() == thin_margin);
  for (unsigned step = 0; step < 60; ++step)
    REQUIRE(story.with(&FakePort::effective_errors, 1, 5).alerts() == thin_margin);
  CHECK(story.after(2h).alerts().empty());
}

TEST_CASE("a limit from the config replaces NVIDIA's for raw errors", "[fabric]") {
  PhyStory story("rules: {RdmaSignalDegraded: {warning: 2e-5, critical: 1e-3}}");
  CHECK(story.with(&FakePort::raw_errors, bits_in_a_minute / 125'000, 40).alerts().empty());
  CHECK(story.with(&FakePort::raw_errors, bits_in_a_minute / 100, 25).alerts() ==
        Names{"RdmaSignalDegraded leaf1/2 signal_degraded critical"});
}

TEST_CASE("a thin margin gives way to errors that get through, and outlasts a switch that cannot be read",
          "[fabric]") {
  PhyStory story;
  REQUIRE(story.with(&FakePort::raw_errors, bits_in_a_minute / 1000, 30).alerts() == thin_margin);
  SECTION("errors") {
    story.counter("leaf1", 2, fabric::Pma::ReceiveErrors) = 500;
    CHECK(story.with(&FakePort::raw_errors, bits_in_a_minute / 1000, 2).alerts() ==
          Names{"RdmaLinkErrors leaf1/2 link_errors warning"});
  }
  SECTION("silence") {
    story.subnet.tamper = [](const fabric::Query& query, std::vector<std::uint8_t>& reply) {
      if (query.agent == fabric::Agent::Vendor) reply.clear();
    };
    CHECK(story.after(1h).alerts() == thin_margin);
  }
}

TEST_CASE("a history of bit errors stays small, and has no gap that is long for its age", "[fabric]") {
  fabric::PhyHistory history;
  const fabric::PortId port{Guid{1}, PortNumber{1}};
  for (std::uint64_t minutes = 5; minutes < std::uint64_t{3} * 24 * 60; minutes += 5) {
    const fabric::BitErrors errors{std::chrono::minutes(minutes), minutes * bits_in_a_minute};
    history.take({.ports = {{port, std::make_shared<fabric::PortPhy>(fabric::PortPhy{.errors = errors})}}});
    const auto growth = history.growth_of(port);
    REQUIRE(growth.size() < 20);
    Duration shorter = 5min;
    for (const fabric::BitErrors& span : growth)
      REQUIRE(span.counted_for <= 2 * std::exchange(shorter, span.counted_for));
  }
  CHECK(history.growth_of(port).back().counted_for >= 24h);
}

TEST_CASE("accepted cables keep their serials, and those of 0.1.0 have none", "[fabric]") {
  const std::string released = "1\t2\t1\tleaf\t3\t1\t0\thost\t4X\tHDR\t0\n";
  auto accepted = fabric::parse_accepted(released);
  REQUIRE(accepted);
  CHECK(format_accepted(*accepted) == released);
  const fabric::PortId leaf{Guid{1}, PortNumber{2}};
  CHECK(learn_serials(*accepted, {{leaf, "MT \"1\""}}).replaced.empty());
  accepted = fabric::parse_accepted(format_accepted(*accepted));
  REQUIRE(accepted);
  CHECK_FALSE(learn_serials(*accepted, {{leaf, "MT \"1\""}}).changed);
  CHECK(describe(learn_serials(*accepted, {{leaf, "MT2"}}).replaced.at(0)) ==
        "leaf/2 <-> host/1 was replaced: the serial at leaf/2 was MT \"1\" and is MT2");
}

TEST_CASE("the limits on bit errors are those that NVIDIA publishes", "[captures]") {
  const auto folder = captures_folder();
  if (!folder) return;
  const std::string table = content_of(*folder + "ber-limits-ufm/Field_BER_Thresholds.csv");
  unsigned compared = 0;
  for (const std::string_view line : split(table, '\n')) {
    // The FEC's name may hold commas, so the rest is counted from the end.
    const auto fields = split(line, ',');
    if (fields.size() < 16 || fields[1] != "IB") continue;
    const auto rest = std::span(fields).last(12);
    if (rest[1].starts_with("ACC")) continue;
    for (const fabric::ErrorStage stage : fabric::all_stages) {
      INFO(line);
      CHECK(warning_ratio(fields[0] == "7nm" ? 0xd2f2 : 0xd2f0, *fabric::parse_speed(fields[2]),
                          static_cast<fabric::FecMode>(*parse_unsigned(rest[0])),
                          rest[1] == "DACs" ? fabric::Medium::Copper : fabric::Medium::Optical,
                          stage) == std::stod(std::string(rest[3 + 3 * static_cast<std::size_t>(stage)])));
      ++compared;
    }
  }
  CHECK(compared == 153);
}

}  // namespace rdmawatch::test
