#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/base/units.hpp"
#include "rdmawatch/model/catalog.hpp"

namespace rdmawatch {

// What a daemon knows of one end of a link. `verify` watches a series of these.
struct LinkEndReport {
  std::string name;
  std::string unreadable;           // why nothing can be said, if so
  std::vector<std::string> faults;  // sentences on its present state
  std::string mode;                 // "400 Gb/s (4X)"
  std::string pcie;
  std::optional<BitRate> rate;
  std::optional<MonoTime> read_at;              // of the counters
  bool settled = false;                         // the link has not changed since some time before that
  std::map<std::string, std::uint64_t> drops;   // by witness
  std::map<std::string, std::uint64_t> errors;  // by counter
  bool checks_every_bit = false;                // and not only those of packets
  std::string serial;
  std::string earlier_serial;  // if it has changed since the port was last accepted or verified
  std::string address;         // for probes
};

// The counters that a sound cable does not move.
const std::vector<const Counter*>& cable_error_counters();
const std::vector<const Counter*>& link_drop_counters();

}  // namespace rdmawatch
