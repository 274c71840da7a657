#include "rdmawatch/fabric/sweep.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/model/counter_step.hpp"

namespace rdmawatch::fabric {
namespace {

struct PmaLayout {
  std::string_view spelling;  // the kernel's, under which the catalog has it
  BitField narrow;            // in PortCounters
  unsigned wide;              // the byte in PortCountersExtended
};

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

constexpr BitField port_select{8, 8};

}  // namespace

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

void Sweeper::ask_port(Pipeline& pipeline, Addressee addressee, Lid lid, PortNumber port, Abilities able,
                       PortCounters& into) {
  const auto ask = [&](bool wide) {
    const Query query{.agent = Agent::Performance,
                      .attribute = wide ? Attribute::PortCountersExtended : Attribute::PortCounters,
                      .lid = lid,
                      .criteria = {{{port_select, static_cast<std::uint64_t>(port)}}}};
    pipeline.ask(addressee, query, [&pipeline, &into, port, able, wide](const Reply& reply) {
      if (!reply || reply.data.get<PortNumber>(port_select) != port) return;
      into.at = pipeline.now();
      for (const Pma counter : all_pma) {
        const bool is_wide = counter <= Pma::TransmitWait ? able.wide_errors : able.wide_data;
        const bool lacking = (counter == Pma::TransmitWait && !able.wait) ||
                             (counter >= Pma::TransmitUnicast && !able.unicast);
        if (is_wide != wide || lacking) continue;
        const PmaLayout& layout = pma_layouts.at(static_cast<std::size_t>(counter));
        into.set(counter, reply.data.get<std::uint64_t>(wide ? BitField{8 * layout.wide, 64} : layout.narrow),
                 wide);
      }
    });
  };
  if (!able.wide_errors) ask(false);
  if (able.wide_data) ask(true);
}

std::vector<PortCounters> Sweeper::sweep(Pipeline& pipeline, const Subnet& subnet,
                                         std::span<const End> ends) {
  std::vector<PortCounters> counters(ends.size());
  const std::set<Lid> shared = subnet.shared_lids();
  for (std::size_t first = 0, last = 0; first < ends.size(); first = last) {
    const End agent = subnet.addressed_as(ends[first]);
    while (last < ends.size() && subnet.addressed_as(ends[last]) == agent) ++last;
    const Lid lid = subnet.address_of(agent).lid;
    // Whoever answers for a LID that two ports claim, the counters could be the other's.
    if (!subnet.in_service(agent) || !subnet.in_service(subnet.local) || shared.contains(lid)) continue;
    // Two limited members cannot talk, and asking would only count as a P_Key violation there.
    if (agent != subnet.local && subnet[agent].is_limited() && subnet[subnet.local].is_limited()) continue;
    for (std::size_t place = first; place < last; ++place) counters[place].asked = true;

    const Addressee addressee = pipeline.new_addressee();
    const auto ask_ports = [&pipeline, &counters, ends, first, last, addressee, lid](Abilities able) {
      for (std::size_t place = first; place < last; ++place)
        ask_port(pipeline, addressee, lid, ends[place].port, able, counters[place]);
    };
    const Guid guid = subnet[agent.node].guid;
    if (const auto known = abilities_.find(guid); known != abilities_.end()) {
      ask_ports(known->second);
      continue;
    }
    pipeline.ask(addressee, {.agent = Agent::Performance, .attribute = Attribute::ClassPortInfo, .lid = lid},
                 [this, guid, ask_ports](const Reply& reply) {
                   if (reply.fate == Fate::Silent) return;
                   const std::bitset<16> mask = reply.data.get({16, 16});
                   const std::bitset<27> more = reply.data.get({32, 27});
                   const Abilities able{mask[9] || mask[10], mask[9], mask[12],
                                        (mask[9] || mask[10]) && more[1]};
                   if (reply) abilities_[guid] = able;
                   ask_ports(able);
                 });
  }
  pipeline.run("Reading counters");
  return counters;
}

std::vector<Unchecked> gaps_in(const std::vector<PortCounters>& counters) {
  const auto unread = std::ranges::count(counters, false, &PortCounters::read);
  if (unread == 0) return {};
  return {{"counters", fmt::format("{} of {} ports gave no counters", unread, counters.size())}};
}

}  // namespace rdmawatch::fabric
