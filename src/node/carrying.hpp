#pragma once

#include "rdmawatch/node/rule_run.hpp"

// Which ports carry RDMA. Only those may wake anyone.
namespace rdmawatch {

// A LID, RDMA traffic since the boot, or an InfiniBand cable that only lacks a subnet manager.
bool shows_past_use(const PortView& view);
// Its traffic cannot be seen here: the driver counts none, or virtual functions carry it.
bool must_be_taken_to_carry(const PortView& view);
// Returns whether there were any.
bool add_ports_like_carriers(AcceptedInventory& accepted, const Node& node, MonoTime now);

// Those that are known to, those that are expected, and those whose counters have yet to be read.
std::set<UnitId> ports_that_carry_rdma(const RuleContext& context);
// The same, for a device that is gone.
bool carried_rdma(const AcceptedPort& port, const DeviceEntry& entry, const HealthSettings& settings);

}  // namespace rdmawatch
