#include "rdmawatch/fabric/topology/port_counters.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

// clang-format off
constexpr std::array<PmaLayout, pma_count> pma_layouts{{
  {"symbol_error", {32, 16}, 72}, {"link_error_recovery", {48, 8}, 80}, {"link_downed", {56, 8}, 88},
  {"port_rcv_errors", {64, 16}, 96}, {"port_rcv_remote_physical_errors", {80, 16}, 104},
  {"port_rcv_switch_relay_errors", {96, 16}, 112}, {"port_xmit_discards", {112, 16}, 120},
  {"port_xmit_constraint_errors", {128, 8}, 128}, {"port_rcv_constraint_errors", {136, 8}, 136},
  {"local_link_integrity_errors", {152, 4}, 144}, {"excessive_buffer_overrun_errors", {156, 4}, 152},
  {"VL15_dropped", {176, 16}, 160}, {"port_xmit_wait", {320, 32}, 168},
  {"port_xmit_data", {192, 32}, 8}, {"port_rcv_data", {224, 32}, 16},
  {"port_xmit_packets", {256, 32}, 24}, {"port_rcv_packets", {288, 32}, 32},
  {"unicast_xmit_packets", {}, 40}, {"unicast_rcv_packets", {}, 48},
  {"multicast_xmit_packets", {}, 56}, {"multicast_rcv_packets", {}, 64},
}};
// clang-format on

}  // namespace

const PmaLayout& layout_of(Pma counter) {
  return pma_layouts.at(static_cast<std::size_t>(counter));
}

const CatalogMatch& catalog_row(Pma counter) {
  static const auto rows = [] {
    std::array<const CatalogMatch*, pma_count> found{};
    std::ranges::transform(pma_layouts, found.begin(), [](const PmaLayout& layout) {
      return match_spelling(Origin::Pma, layout.spelling, "");
    });
    return found;
  }();
  return *rows.at(static_cast<std::size_t>(counter));
}

std::optional<Pma> pma_of(const Counter& counter) {
  const auto found = std::ranges::find(all_pma, &counter, [](Pma pma) { return catalog_row(pma).counter; });
  return found == all_pma.end() ? std::nullopt : std::optional(*found);
}

void PortCounters::set(Pma counter, std::uint64_t raw, bool wide) {
  const auto index = static_cast<std::size_t>(counter);
  raw_.at(index) = raw;
  known_[index] = true;
  wide_[index] = wide;
}

std::optional<std::uint64_t> PortCounters::raw(Pma counter) const {
  const auto index = static_cast<std::size_t>(counter);
  return known_[index] ? std::optional(raw_.at(index)) : std::nullopt;
}

std::optional<double> PortCounters::value(Pma counter) const {
  const auto count = raw(counter);
  if (!count) return std::nullopt;
  return static_cast<double>(*count) * static_cast<double>(catalog_row(counter).spelling->multiplier);
}

bool PortCounters::saturated(Pma counter) const {
  const auto count = raw(counter);
  return count && *count == (is_wide(counter) ? UINT64_MAX : catalog_row(counter).spelling->width.maximum());
}

std::vector<Unchecked> gaps_in(const std::vector<PortCounters>& counters) {
  std::size_t silent = 0;
  std::size_t busy = 0;
  std::size_t out_of_reach = 0;
  std::size_t guessed = 0;
  for (const PortCounters& port : counters) {
    if (!port.read())
      ++(port.out_of_reach ? out_of_reach : port.busy ? busy : port.level_guessed ? guessed : silent);
  }
  std::vector<Unchecked> gaps;
  const auto note = [&](std::size_t count, std::string_view why) {
    if (count > 0)
      gaps.push_back({"counters", fmt::format("{} of {} ports {}", count, counters.size(), why)});
  };
  note(silent, "gave no counters");
  note(guessed, "gave no counters, perhaps because the subnet administrator gave no path to them");
  note(busy, "were too busy to give their counters");
  note(out_of_reach,
       "are out of reach of this port's partitions, and were not asked; run this on a full member of "
       "the default partition");
  return gaps;
}

}  // namespace rdmawatch::fabric
