// What a monitor must never send.
#pragma once

#include "request.hpp"

namespace ports {

// In the order of tests/lab/port_journal.py.
enum class Harm : std::uint8_t {
  None,
  Set,
  ForeignVendor,
  OtherAttribute,
  ClearsCounters,
  ResetsPeak,
  LatchedPage,
  ModuleBus,
  StrayBytes,
  FecNotOffered,
};

Harm harm_in(const Request& request);

}  // namespace ports
