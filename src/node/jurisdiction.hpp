#pragma once

#include "rdmawatch/node/rule_run.hpp"

// How far a rule may go on each kind of port, so that one cable gives one alert and only RDMA's faults page.
namespace rdmawatch {

// The worst severity that the rule may give; nothing if it does not judge this port or device at all.
std::optional<Severity> worst_allowed(RuleId rule, const RuleContext& context, const PortView& view);
std::optional<Severity> worst_allowed(RuleId rule, const RuleContext& context, const Device& device);
Severity worst_allowed_when_gone(const RuleContext& context, const AcceptedDevice& device);

// The port whose cable this one uses: the first half of a shared port, or a virtual function's parent.
std::optional<PortView> cable_owner(const Node& node, const PortView& view);

}  // namespace rdmawatch
