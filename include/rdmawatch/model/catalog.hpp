#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

enum class CounterKind { Traffic, Error, Congestion, Activity, Gauge, Untyped };

// One meaning, the same on every vendor's NIC.
struct Counter {
  std::string_view name;  // the metric's, without prefix and "_total"
  CounterKind kind;
  std::string_view help;
  std::string_view detail_label{};  // tells series of one port apart: "priority", "name"
  double divisor = 1;               // from the integer that is counted to the base unit
  bool moved_by_link_drop = false;  // a falling or training link raises it, which says nothing new

  bool is_cumulative() const { return kind != CounterKind::Gauge && kind != CounterKind::Untyped; }
  bool has_baseline() const { return kind == CounterKind::Error || kind == CounterKind::Congestion; }
  double in_base_unit(std::uint64_t count) const { return static_cast<double>(count) / divisor; }
  std::string metric_name() const;
};

enum class Overflow { Sticks, Wraps };

struct Width {
  unsigned bits = 64;
  Overflow overflow = Overflow::Wraps;
  bool may_be_64 = false;  // the kernel does not say which kind a card has

  constexpr std::uint64_t maximum() const { return UINT64_MAX >> (64 - bits); }
};

// One driver's name for a counter.
struct Spelling {
  std::string_view
      name;  // '#' stands for a digit from 0 to 7, which becomes the series' detail, as does what follows '@'
  std::string_view counter;
  Width width{};
  std::uint64_t multiplier = 1;
  bool addend = false;    // summed with the counter's other addends
  bool own_only = false;  // so common a name that it means this only on this driver
};

struct SpellingTable {
  std::string_view family;  // "" is the InfiniBand standard
  Origin origin;
  std::span<const Spelling> rows;
};

struct CatalogMatch {
  const Counter* counter = nullptr;
  const Spelling* spelling = nullptr;
  std::string_view family;
  std::string detail;
  std::size_t preference = 0;  // the lowest wins when a device has two spellings of one counter
};

// A counter as a user names it.
struct CounterName {
  const Counter* counter = nullptr;
  std::string detail;  // empty: every priority, lane or name
};
// Accepts the catalog's name, the metric's or a driver's, with ":3" or ":some_name" for the detail.
Result<CounterName> parse_counter_name(std::string_view text);
std::string to_string(const CounterName& name);

std::span<const Counter> all_counters();
std::span<const SpellingTable> all_spellings();

const Counter* find_counter(std::string_view name);
// For names written in the code; aborts on a typo.
const Counter& known_counter(std::string_view name);

// "mlx5" for the PCI driver "mlx5_core"; empty when unknown.
std::string_view family_of_driver(std::string_view driver);
// The family's own row if it has one, else any row of that name.
const CatalogMatch* match_spelling(Origin origin, std::string_view name, std::string_view family);

}  // namespace rdmawatch
