#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch {

enum class Tally { Received, Sent, PausesReceived, PausesSent, EcnMarks, WaitTicks };
inline constexpr auto tally_names = std::to_array<std::string_view>(
    {"received", "sent", "pauses_received", "pauses_sent", "ecn_marks", "wait_ticks"});
using Tallies = std::array<std::uint64_t, tally_names.size()>;

// What moved between two readings.
struct Slice {
  Duration end{};  // since the first reading
  Duration span{};
  Tallies growth{};

  std::uint64_t operator[](Tally tally) const { return growth.at(static_cast<std::size_t>(tally)); }
  double per_second(Tally tally) const { return static_cast<double>((*this)[tally]) / to_seconds(span); }
};

struct Sampling {
  std::vector<Slice> slices;
  std::array<bool, tally_names.size()> counted{};
  bool in_bytes = true;  // else packets
};

struct Burst {
  Slice whole;
  double peak = 0;
};

// Rates are a second.
struct Burstiness {
  double mean = 0;
  double p99 = 0;
  double peak = 0;
  double threshold = 0;
  std::vector<Burst> bursts;
};

// There must be at least one slice.
Slice sum_of(std::span<const Slice> slices);
Burstiness find_bursts(const Sampling& sampling, Tally direction, std::optional<double> threshold);

}  // namespace rdmawatch
