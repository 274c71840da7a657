#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/health/measures.hpp"
#include "rdmawatch/node/rule_run.hpp"

// Quantities that both the rules and the diagnosis need, so that the two cannot disagree.
namespace rdmawatch {

struct Latency {
  std::string path;
  std::string peer;
  std::optional<Duration> median;
  std::optional<Duration> usual;
  Duration least_rise{};

  // As a share of the usual; 0 while it is within what waking a thread can add.
  double rise() const;
};
// To each peer that is probed through this port.
std::vector<Latency> latencies(const RuleContext& context, const PortView& view, Duration window);

std::optional<double> usual_ratio(const UsualRates& usual, const UnitId& unit, const Counter* events,
                                  const Counter* packets);

// Ticks of waiting for each packet sent. A port that never waits would make any wait a multiple, so it has a
// floor.
std::optional<double> usual_wait(const UsualRates& usual, const UnitId& unit);

// How a link falls short of what is accepted or expected.
std::optional<Details> link_shortfall(const RuleContext& context, const PortView& view);
std::optional<Details> pcie_shortfall(const RuleContext& context, const Device& device);

// The sentence that ends a next step, for a change that may be deliberate.
std::string how_to_accept(const RuleContext& context, const DeviceEntry& device,
                          std::optional<PortNumber> port = {});

}  // namespace rdmawatch
