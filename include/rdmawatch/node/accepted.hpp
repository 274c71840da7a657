#pragma once

#include <map>
#include <optional>

#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/health/work_plan.hpp"
#include "rdmawatch/model/node.hpp"
#include "rdmawatch/node/traits.hpp"

namespace rdmawatch {

struct AcceptedPort {
  PortInfo info;
  bool up = false;
  std::optional<BitRate> rate;
  std::optional<unsigned> lanes;
  unsigned members_up = 0;
  bool carries_rdma = false;  // by what was seen, whatever the config expects
  // The last that were seen, since a dead link tells neither.
  std::string far_end;
  std::string serial;
  std::string earlier_serial;  // until the change is accepted or verified
  bool operator==(const AcceptedPort&) const = default;
};

struct AcceptedDevice {
  DeviceEntry entry;
  std::map<PortNumber, AcceptedPort> ports;
  std::optional<PcieLink> pcie;
  bool seen_since_start = false;  // not stored

  std::vector<PortInfo> port_infos() const;
  bool operator==(const AcceptedDevice&) const = default;
};

// The best that each device has been seen to do. It improves by itself and gets worse only by `ack`,
// so that slow decay is never absorbed.
using AcceptedInventory = std::map<DeviceId, AcceptedDevice>;

// Returns whether anything changed. A port that comes up loses its waiver for being down. What is tried out
// during maintenance sets no standard.
bool improve(AcceptedInventory& accepted, Waivers& waivers, const Node& node, const HealthSettings& settings,
             const WorkPlan& work, MonoTime now);
// Whether a remembered device would be watched and alerted on if it were here.
bool is_watched(const AcceptedDevice& device, const HealthSettings& settings);

const AcceptedPort* find_accepted(const AcceptedInventory& accepted, const UnitId& unit);

}  // namespace rdmawatch
