#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/node/rule_run.hpp"

// Quantities that both the rules and the diagnosis need, so that the two cannot disagree.
namespace rdmawatch {

// Events among packets.
struct Share {
  Growth events;
  Growth packets;

  // Nothing below the traffic floor.
  std::optional<double> ratio(const RuleSettings& settings) const {
    return per_packet(events, packets, settings.min_packet_rate);
  }
  std::optional<Severity> grade(const RuleSettings& settings) const;
  // "120 in 1.5 M packets (0.008%)"
  std::string describe(const RuleSettings& settings) const;
};

struct Discards {
  Share share;
  std::string_view what;  // "outbound", "inbound"
  bool lossless = false;
  Part part;
  std::string netdev;
};

std::optional<Share> share_of(const PortView& view, Counters events, const Counter* packets, Duration window);
std::optional<Share> sequence_errors(const PortView& view, Duration window);
std::optional<Share> retransmits(const PortView& view, Duration window);
std::vector<Discards> discards(const PortView& view, const RoceSettings& roce, Duration window);

struct Latency {
  std::string path;
  std::string peer;
  std::optional<Duration> median;
  std::optional<Duration> usual;
  Duration least_rise{};

  // As a share of the usual; 0 while it is within what waking a thread can add.
  double rise() const;
};
// To each peer that is probed through this port.
std::vector<Latency> latencies(const RuleContext& context, const PortView& view, Duration window);

// The most that any witness saw: polling misses short drops, and a counter can be stuck or absent.
std::uint64_t link_drops(const PortView& view, Duration window);
// Receive, CRC and uncorrectable FEC errors count the same damage, so this is the largest of them.
std::optional<Growth> damaged_packets(const PortView& view, Duration window);
// The link layer's own symbol error counters, or the other's where those are absent or stuck.
std::vector<Observed> symbol_error_series(const PortView& view);
std::optional<double> usual_ratio(const UsualRates& usual, const UnitId& unit, const Counter* events,
                                  const Counter* packets);

// Ticks of waiting for each packet sent. A port that never waits would make any wait a multiple, so it has a
// floor.
std::optional<double> usual_wait(const UsualRates& usual, const UnitId& unit);

// How a link falls short of what is accepted or expected, in a sentence.
std::optional<std::string> link_shortfall(const RuleContext& context, const PortView& view);
std::optional<std::string> pcie_shortfall(const RuleContext& context, const Device& device);

bool awaits_subnet_manager(const PortView& view);

// The sentence that ends a next step, for a change that may be deliberate.
std::string how_to_accept(const RuleContext& context, const DeviceEntry& device,
                          std::optional<PortNumber> port = {});

// Where a link's rate is unknown, this gives the lowest bit error ratio that its errors can mean.
inline constexpr BitRate fastest_link = BitRate::gigabits(800);

inline constexpr const char* fix_cable =
    "Clean and reseat both ends of the cable; if it goes on, replace the cable, then try another switch "
    "port.";

}  // namespace rdmawatch
