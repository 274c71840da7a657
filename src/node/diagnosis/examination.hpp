#pragma once

#include "rdmawatch/node/diagnosis.hpp"

namespace rdmawatch {

// What the measurements of one port amount to.
struct Symptoms {
  std::vector<std::string> cable;  // each a clause: "40 symbol errors"
  std::string upstream_corruption;
  std::string loss;
  bool discards_here = false;
  std::string paused_by_network;
  std::string marked;
  std::string waiting_to_send;
  std::vector<std::string> slow_receiver;
  std::string peer_without_buffers;
  std::string ignored_notifications;
  bool ecn_silent = false;  // it could be measured, and neither marks nor notifications came
  std::optional<std::string> link_shortfall;
  std::optional<std::string> pcie_shortfall;
  std::string slow_paths;
  std::string uneven_bond;
  std::string throughput;
  bool throughput_fell = false;
  bool full = false;
  bool idle = false;
  bool blind = false;
};

struct Examination {
  std::vector<Step> steps;
  Symptoms symptoms;
};

// The thresholds are those of the port's rules, as configured.
Examination examine(const RuleContext& context, const PortView& view, Duration window);
Conclusion conclude(const RuleContext& context, const PortView& view, const Examination& examination,
                    const std::vector<Alert>& alerts);

}  // namespace rdmawatch
