#pragma once

#include "rdmawatch/health/finding.hpp"
#include "rdmawatch/model/port_evidence.hpp"

namespace rdmawatch {

// Quantities of any link, for the rules and the diagnosis alike, so that the two cannot disagree.

// Where a link's rate is unknown, this gives the lowest bit error ratio that its errors can mean.
inline constexpr BitRate fastest_link = BitRate::gigabits(800);
double bit_error_ratio(double errors, std::optional<BitRate> rate, Duration span);

// Events per packet over the same readings. Nothing below `min_packet_rate`, where one packet would be a
// large share.
std::optional<double> per_packet(const Growth& events, const Growth& packets, double min_packet_rate);

// Events among packets.
struct Share {
  Growth events;
  Growth packets;

  // Nothing below the traffic floor.
  std::optional<double> ratio(const RuleSettings& settings) const {
    return per_packet(events, packets, settings.min_packet_rate);
  }
  std::optional<Severity> grade(const RuleSettings& settings) const;
};

// "120 in 1.5 M packets (0.008%)"
std::string describe(const Share& share, std::optional<double> ratio);

struct Discards {
  Share share;
  details::Loss::Kind kind;
  bool lossless = false;
  Part part;
  std::string netdev;
};

std::optional<Share> share_of(const PortEvidence& port, Counters events, const Counter* packets,
                              Duration window);
std::optional<Share> sequence_errors(const PortEvidence& port, Duration window);
// Those that failed by themselves, and were not just flushed after another had.
std::uint64_t failed_work_requests(const PortEvidence& port, Duration window);
std::uint64_t connections_given_up(const PortEvidence& port, Duration window);
// The timeouts that those connections had on the way. A killed job gives as many as a broken path.
std::uint64_t timeouts_of_lost_peers(const PortEvidence& port, Duration window);
// Without those timeouts.
std::optional<Share> retransmits(const PortEvidence& port, Duration window);
std::vector<Discards> discards(const PortEvidence& port, const RoceSettings& roce, Duration window);

// The most that any witness saw: polling misses short drops, and a counter can be stuck or absent.
std::uint64_t link_drops(const PortEvidence& port, Duration window);
// Receive, CRC and uncorrectable FEC errors count the same damage, so this is the largest of them.
std::optional<Growth> damaged_packets(const PortEvidence& port, Duration window);
// The link layer's own symbol error counters, or the other's where those are absent or stuck.
std::vector<Observed> symbol_error_series(const PortEvidence& port);

}  // namespace rdmawatch
