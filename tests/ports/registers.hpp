// NVIDIA's registers, as class 0x0A reads them.
#pragma once

#include "request.hpp"

namespace ports {

namespace reg {
constexpr unsigned ppcnt = 0x5008, plib = 0x500a, pddr = 0x5031, pphcr = 0x503e, mfcr = 0x9001, mfsm = 0x9003,
                   fore = 0x9007, mtcap = 0x9009, mtmp = 0x900a, mcia = 0x9014, mgir = 0x9020, msgi = 0x9021;
constexpr std::size_t start = 36, block_size = 220;
}  // namespace reg

inline View register_in(const Request& request) {
  return View(request.mad).subspan(reg::start);
}

// The IB port that the firmware takes a request to mean: 0 if the register has none, and too high if it is
// wrong.
unsigned register_port(const Request& request);
// PPCNT's group, PDDR's page, MTMP's sensor or MFSM's tachometer.
unsigned register_page(const Request& request);

// These fill in a register that holds the request's index, and return the MAD status.
unsigned read_port_register(const Request& request, View info, Span contents);
unsigned read_node_register(const Request& request, Span contents);
// PDDR's page 3.
void describe_module(End end, bool wants_microwatts, Span page);

struct Identity {
  unsigned vendor_id, device;
  std::array<std::uint64_t, 3> firmware;
  std::string psid;
  std::uint64_t uptime;
};
Identity identity_of(End end);

}  // namespace ports
