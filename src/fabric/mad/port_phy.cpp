// What is asked of one port, and how the answers are held against what discovery knows of it.
#include <fmt/format.h>
#include <cmath>
#include <utility>

#include "register_batch.hpp"
#include "register_layouts.hpp"

namespace rdmawatch::fabric {
namespace {

std::optional<std::string> disagreement_of(const LinkState& said, const SubnetPort& port) {
  if (said.up && *said.up != port.linked())
    return port.linked() ? "has a link, but is said to have none" : "has no link, but is said to have one";
  if (!port.linked() || !port.mode.known()) return std::nullopt;
  const LinkMode stated{said.mode.lanes == Lanes::Unknown ? port.mode.lanes : said.mode.lanes,
                        said.mode.speed == Speed::Unknown ? port.mode.speed : said.mode.speed};
  // QDR and FDR10 are alike in this.
  if (stated.lanes == port.mode.lanes && stated.rate() == port.mode.rate()) return std::nullopt;
  return fmt::format("runs at {}, but is said to run at {}", to_string(port.mode), to_string(stated));
}

// Totals are low after a time without a link, so growth is the better evidence where there is any.
std::optional<std::string> disagreement_of(const BitErrors& now, const std::optional<BitErrors>& before,
                                           LinkMode mode, bool check_totals) {
  constexpr Duration shortest_span = 1s;
  constexpr double tolerance = 0.25;  // encodings add or take up to a fifth
  const auto growth = before ? now.since(*before) : std::nullopt;
  const bool has_growth = growth && growth->counted_for >= shortest_span;
  const BitErrors& counted = has_growth ? *growth : now;
  if (!mode.known() || counted.counted_for < shortest_span) return std::nullopt;
  const BitRate rate{static_cast<double>(counted.bits) / to_seconds(counted.counted_for)};
  const double excess = rate.bits_per_second / mode.rate().bits_per_second - 1;
  if (std::abs(excess) <= tolerance || (excess < 0 && !has_growth && !check_totals)) return std::nullopt;
  return fmt::format("runs at {}, but is said to receive {:.3g} Gb/s", format_bit_rate(mode.rate()),
                     rate.bits_per_second / 1e9);
}

void note(RegisterBatch& batch, End end, const std::optional<std::string>& disagreement) {
  if (disagreement)
    batch.disagreements.try_emplace(end, fmt::format("port {} {}", to_string(end.port), *disagreement));
}

void ask_plug(RegisterBatch& batch, End end, PortPhy& phy) {
  const Lanes lanes = batch.subnet[end].mode.lanes;
  if (phy.plug) {
    if (!phy.plug->has_sensors) return;
    // Its identity stands even if its light cannot be read this time.
    const Module& known = phy.plug->module;
    phy.plug->module = {.vendor = known.vendor, .part = known.part, .serial = known.serial};
    const bool fine = phy.plug->in_microwatts;
    return batch.ask(end, fine ? Register::ModuleInMicrowatts : Register::Module,
                     [&phy, lanes, fine](Wire page) { phy.plug = decode_plug(page, lanes, fine); });
  }
  batch.ask(end, Register::Module, [&batch, &phy, end, lanes](Wire page) {
    const Plug plug = decode_plug(page, lanes, false);
    if (plug.medium == Medium::Unplugged) return note(batch, end, "has a link, but is said to have no cable");
    phy.plug = plug;
    if (plug.module.receive_watts.values.empty()) return;
    batch.ask(end, Register::ModuleInMicrowatts,
              [&phy, lanes, in_dbm = high_receive_limit(page)](Wire finer) {
                if (high_receive_limit(finer) != in_dbm) phy.plug = decode_plug(finer, lanes, true);
              });
  });
}

void ask_histogram(RegisterBatch& batch, End end, PortPhy& phy) {
  const auto ask_counts = [&batch, &phy, end](std::vector<HistogramBin> bins) {
    if (bins.empty()) return;
    batch.ask(end, Register::Histogram, [&phy, ranges = std::move(bins)](Wire group) {
      phy.histogram = ranges;
      decode_histogram(group, phy.histogram);
    });
  };
  if (!phy.histogram.empty()) return ask_counts(std::exchange(phy.histogram, {}));
  batch.ask(end, Register::HistogramBins,
            [ask_counts](Wire data) { ask_counts(decode_histogram_bins(data)); });
}

}  // namespace

void ask_standard_counters(RegisterBatch& batch, End end, PortPhy& phy) {
  constexpr BitField selected_port{8, 8};
  constexpr std::uint16_t has_extended_port_info = 0x2;
  phy.blocks.reset();
  const auto port = static_cast<std::uint32_t>(end.port);
  if ((batch.subnet.address_of(end).more_capabilities & has_extended_port_info) == 0)
    phy.standard_rs_layout = false;
  if (!phy.standard_rs_layout) {
    batch.ask(end, {Agent::Subnet, Attribute::PortInfoExtended, port}, [&phy](Wire data) {
      const unsigned mode = data.get({32, 16});
      phy.standard_rs_layout = data.get({31, 1}) != 0 && (mode == 2 || mode == 4);
    });
  }
  batch.ask(end,
            {.agent = Agent::Performance,
             .attribute = Attribute::ExtendedSpeedsCounters,
             .criteria = {{{selected_port, port}}}},
            [&phy, port, selected_port](Wire data) {
              if (phy.standard_rs_layout && data.get(selected_port) == port)
                phy.blocks = decode_standard_fec_blocks(data, *phy.standard_rs_layout);
            });
}

void ask_port_phy(RegisterBatch& batch, End end, PhyDepth depth, PortAsking how, PortPhy& phy) {
  batch.ask(end, Register::LinkState, [&batch, &phy, end](Wire page) {
    const LinkState state = decode_link_state(page);
    phy.fec = state.fec;
    note(batch, end, disagreement_of(state, batch.subnet[end]));
  });
  if (depth == PhyDepth::LinkState) return;
  ask_plug(batch, end, phy);
  if (depth == PhyDepth::Identity) return;

  batch.ask(end, Register::BitErrors,
            [&batch, &phy, end, how, before = std::exchange(phy.errors, std::nullopt)](Wire group) {
              phy.errors = decode_bit_errors(group);
              if (phy.errors)
                note(batch, end,
                     disagreement_of(*phy.errors, before, batch.subnet[end].mode, how.check_totals));
            });
  if (!phy.last_down)
    batch.ask(end, Register::LastLinkDown, [&phy](Wire page) { phy.last_down = decode_link_down(page); });
  phy.blocks.reset();
  phy.retransmissions.reset();
  // FEC and retransmission came with FDR10.
  if (batch.subnet[end].mode.speed < Speed::Fdr10) return;
  if (how.standard_counters) {
    ask_standard_counters(batch, end, phy);
  } else {
    batch.ask(end, Register::FecBlocks, [&phy](Wire group) { phy.blocks = decode_fec_blocks(group); });
  }
  batch.ask(end, Register::Retransmissions,
            [&phy](Wire group) { phy.retransmissions = decode_retransmissions(group); });
  ask_histogram(batch, end, phy);
}

}  // namespace rdmawatch::fabric
