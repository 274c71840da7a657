#pragma once

#include <functional>

#include "rdmawatch/model/probe_report.hpp"
#include "rdmawatch/probe/messages.hpp"
#include "rdmawatch/probe/settings.hpp"

namespace rdmawatch::probe {

// The tests that are started by hand. They spin a core while they measure.

struct Call {
  Peer peer;
  CmPort port{};
  std::optional<Dscp> dscp;
};

// The report's `failure` is set if the connection broke before the end.
Result<PathReport> measure_latency(const Call& call, const std::vector<Service>& services, unsigned count,
                                   Duration timeout);

inline constexpr CmPort bandwidth_port{19882};
inline constexpr unsigned most_queue_pairs = 16;
inline constexpr Duration longest_bandwidth_test = 1min;

struct Transfer {
  std::string device;
  PortNumber port{};
  std::vector<std::uint64_t> bytes;  // acknowledged, on each queue pair
  Duration took{};
};

Result<Transfer> measure_bandwidth(const Call& call, unsigned queue_pairs, std::uint32_t message_bytes,
                                   Duration duration);

struct ResponderTotals {
  std::uint64_t connections = 0;
  std::uint64_t refused = 0;
};

// The other end: returns when a caller has come and gone, or none came in time.
Result<ResponderTotals> host_test(Purpose purpose, CmPort port, const std::vector<Network>& allowed,
                                  Duration patience, const std::function<void()>& on_listening);

}  // namespace rdmawatch::probe
