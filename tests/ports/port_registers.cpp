#include <cmath>

#include "registers.hpp"
#include "signal.hpp"

namespace ports {
namespace {

constexpr unsigned no_such_port = 0xffff;
constexpr std::size_t page_start = 8;

void put_counter(Span page, std::size_t byte, std::uint64_t count) {
  put(page, bytes_at(byte, 8), count);
}

// One digit and a power of ten.
void put_ratio(Span page, std::size_t byte, std::uint64_t errors, std::uint64_t bits) {
  long digit = 15, magnitude = 255;
  if (errors != 0 && bits != 0) {
    const double ratio = std::min(static_cast<double>(errors) / static_cast<double>(bits), 1.0);
    magnitude = -std::lround(std::floor(std::log10(ratio / 0.95)));
    digit = std::lround(ratio * std::pow(10.0, static_cast<double>(magnitude)));
  }
  put(page, word_bits(byte, 3, 0), digit);
  put(page, word_bits(byte, 15, 8), magnitude);
}

void put_statistics(const Signal& signal, Span page) {
  put_counter(page, 0x00, signal.milliseconds());
  put_counter(page, 0x08, signal.bits());
  put_counter(page, 0x10, signal.symbol_errors());
  put_counter(page, 0x18, signal.corrected_symbols());
  for (unsigned lane = 0; lane < 8; ++lane) put_counter(page, 0x20 + 8 * lane, signal.lane_errors(lane));
  put_ratio(page, 0x60, signal.raw_errors(), signal.bits());
  put_ratio(page, 0x64, signal.effective_errors(), signal.bits());
  put_ratio(page, 0x68, signal.symbol_errors(), signal.bits());
  put_counter(page, 0x7c, signal.effective_errors());
}

void put_blocks(const Signal& signal, const Settings& settings, Span page) {
  put_counter(page, 0x00, signal.milliseconds());
  put_counter(page, 0x78, signal.corrected_blocks());
  put_counter(page, 0x80, signal.uncorrectable_blocks());
  put_counter(page, 0x88, signal.blocks() - std::min(signal.blocks(), signal.corrected_blocks()));
  put_counter(page, 0x98, signal.corrected_symbols());
  put(page, bytes_at(0xc0, 4), settings.integer("link_downs"));
  put(page, bytes_at(0xc4, 4), settings.integer("recoveries"));
}

void put_retransmissions(const Signal& signal, const Settings& settings, Span page) {
  put_counter(page, 0x00, signal.blocks());
  put_counter(page, 0x08, settings.integer("rejected"));
  put_counter(page, 0x10, signal.uncorrectable_blocks());
  put_counter(page, 0x18, signal.blocks());
  put_counter(page, 0x20, settings.integer("resent"));
  put_counter(page, 0x28, settings.integer("retry_events"));
}

unsigned read_counters(unsigned group, const Signal& signal, const Settings& settings, Span page) {
  if (group == 0x16) {
    put_statistics(signal, page);
  } else if (group == 0x12) {
    put_blocks(signal, settings, page);
  } else if (group == 0x22) {
    put_retransmissions(signal, settings, page);
  } else if (group == 0x23) {
    const auto counts = signal.histogram();
    for (std::size_t bin = 0; bin < std::min<std::size_t>(counts.size(), 21); ++bin)
      put_counter(page, 8 * bin, counts[bin]);
  } else {
    return status_bad_value;
  }
  return 0;
}

void put_operation(const Signal& signal, Span page) {
  constexpr unsigned polling = 2, active = 3, infiniband = 1;
  put(page, word_bits(0x00, 23, 20), infiniband);
  put(page, word_bits(0x04, 31, 24), signal.up() ? active : polling);
  if (!signal.up()) return;
  // The bits for 1X, 2X, 4X and 8X are the numbers of lanes themselves.
  put(page, word_bits(0x14, 31, 16), signal.lanes() == 12 ? 16 : signal.lanes());
  put(page, word_bits(0x14, 15, 0), 1U << static_cast<unsigned>(signal.speed()));
  put(page, word_bits(0x1c, 31, 16), signal.fec_mode());
}

void put_status(End end, const Signal& signal, Span page) {
  constexpr unsigned no_signal = 57, no_cable = 1024;
  const Settings settings = end.settings();
  put(page, word_bits(0x04, 15, 0),
      settings.integer("status", signal.up()  ? 0
                                 : end.peer() ? no_signal
                                              : no_cable));
  put_text(page, 0x0c, 236,
           settings.text("status_text", signal.up() ? "No issue was observed" : "The link is down"));
}

unsigned read_diagnosis(const Request& request, const Signal& signal, Span page) {
  const End end = request.subject();
  const Settings settings = end.settings();
  switch (register_page(request)) {
    case 0:
      put_operation(signal, page);
      return 0;
    case 1:
      put_status(end, signal, page);
      return 0;
    case 3:
      describe_module(end, get(register_in(request), word_bits(4, 30, 29)) == 1, page);
      return 0;
    case 6:
      put(page, word_bits(0x00, 3, 0), settings.integer("blame"));
      put(page, word_bits(0x04, 7, 0), settings.integer("local_reason"));
      put(page, word_bits(0x08, 7, 0), settings.integer("remote_reason"));
      return 0;
    default:
      return status_bad_value;
  }
}

void put_bins(const Signal& signal, Span contents) {
  put(contents, word_bits(0, 31, 28), signal.code());
  put(contents, word_bits(4, 23, 16), signal.bins());
  for (unsigned bin = 0; bin < signal.bins(); ++bin) {
    put(contents, word_bits(0x10 + 4 * bin, 5, 0), bin);
    put(contents, word_bits(0x10 + 4 * bin, 21, 16), bin);
  }
}

}  // namespace

unsigned register_port(const Request& request) {
  const unsigned id = request.modifier();
  if (id != reg::ppcnt && id != reg::pddr && id != reg::pphcr && id != reg::plib) return 0;
  const View index = register_in(request);
  const Node& node = *request.target.node;
  const unsigned port = number(index, word_bits(0, 13, 12)) << 8 | number(index, word_bits(0, 23, 16));
  if (port == 0 || port > node.ports) return no_such_port;
  const bool is_ib_number = id != reg::plib && get(index, word_bits(0, 15, 14)) == 1 &&
                            request.target.settings().integer("ignores_pnat") == 0;
  if (is_ib_number || !node.is_switch) return port;
  // A switch's local port n is its IB port n + 1, so that no number means the same both ways.
  return port % node.ports + 1;
}

unsigned register_page(const Request& request) {
  if (!request.is(vendor, attribute::access_register)) return 0;
  const View index = register_in(request);
  switch (request.modifier()) {
    case reg::ppcnt:
      return number(index, word_bits(0, 5, 0));
    case reg::pddr:
      return number(index, word_bits(4, 7, 0));
    case reg::mtmp:
      return number(index, word_bits(0, 11, 0));
    case reg::mfsm:
      return number(index, word_bits(0, 27, 24));
    default:
      return 0;
  }
}

unsigned read_port_register(const Request& request, View info, Span contents) {
  const End end = request.subject();
  const Signal signal(end, info);
  switch (request.modifier()) {
    case reg::ppcnt:
      return read_counters(register_page(request), signal, end.settings(), contents.subspan(page_start));
    case reg::pddr:
      return read_diagnosis(request, signal, contents.subspan(page_start));
    case reg::pphcr:
      put_bins(signal, contents);
      return 0;
    default:
      put(contents, word_bits(0, 9, 0), end.port);
      return 0;
  }
}

}  // namespace ports
