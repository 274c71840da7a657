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
// Whether the link has been better, or the config demands more. Other shortfalls may be so on every node.
bool is_proven(const Details& shortfall);
// For the link that `shortfall` is about.
std::string_view pcie_remedy(const Details& shortfall);

// Without what was sent again to peers that had gone.
std::optional<Share> retransmits_to_living_peers(const PortView& view, Duration window,
                                                 double min_packet_rate);

// Events that each hold a connection up while the port goes on working, where a share of the packets says
// little.
struct Stalls {
  std::string_view what;
  std::uint64_t count = 0;
  double weight = 1;  // as a share of an acknowledgement timeout's harm

  double weighed() const { return static_cast<double>(count) * weight; }
};
// The gravest kind, if the port counts any.
std::optional<Stalls> stalls_of(const PortView& view, Duration window, double min_packet_rate);

// What the driver has counted against the module, in a sentence.
std::optional<std::string> module_trouble(const PortView& view, Duration window);

// Of an InfiniBand port. No subnet manager activates it.
bool has_zero_guid(const PortView& view);
inline constexpr std::string_view zero_guid_meaning =
    "The port's GUID is 0, so the subnet manager cannot activate it.";
inline constexpr std::string_view zero_guid_remedy =
    "Give the virtual function a node GUID and a port GUID on its host ('ip link set PARENT vf N node_guid "
    "...', and the same for port_guid), then bind its driver again.";

// The sentence that ends a next step, for a change that may be deliberate.
std::string how_to_accept(const RuleContext& context, const DeviceEntry& device,
                          std::optional<PortNumber> port = {});

}  // namespace rdmawatch
