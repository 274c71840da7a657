#pragma once

#include "rdmawatch/fabric/checks/phy_history.hpp"
#include "rdmawatch/fabric/checks/switch_watch.hpp"
#include "rdmawatch/fabric/checks/trends.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/topology/accepted_cables.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"
#include "rdmawatch/health/alert_tracker.hpp"
#include "rdmawatch/health/verdict.hpp"

namespace rdmawatch::fabric {

// A port as alerts and events name it. Port 0 stands for a node, and with GUID 0 for the subnet.
UnitId unit_of(PortId port);
PortId port_of(const UnitId& unit);

struct Failover {
  std::string from;
  std::string to;
};

// All that the checks look at.
struct CheckContext {
  const SubnetSnapshot& snapshot;
  const std::vector<PortCounters>& counters;
  const Trends& trends;
  const Settings& settings;
  const HealthSettings& health;
  const AcceptedCables& accepted;
  const AlertTracker& alerts;
  Instant now;
  bool from_scan = false;  // two readings of a scan, in which any growth counts
  std::optional<Failover> failover{};
  const PhyHistory* phy = nullptr;
  const SwitchWatch* switches = nullptr;
};

// The `check` of a custom rule's findings.
inline constexpr std::string_view custom_check = "custom";

// What only a new snapshot can change.
std::vector<Finding> check_structure(const CheckContext& context);

struct CounterChecks {
  std::vector<Finding> findings;
  // By rule, what else the link rules say of the ports that have an alert: that they cannot tell, or give
  // way.
  std::map<std::string, Judgements> judgements;
};
CounterChecks check_counters(const CheckContext& context);

// A sentence on each selector that matches no port of the subnet.
std::vector<std::string> find_idle_selectors(const Subnet& subnet, const Settings& settings,
                                             const HealthSettings& health);

struct Assessment {
  std::vector<Finding> findings;  // worst first, and one for each cable
  std::vector<Unchecked> unchecked;

  // A known fault outranks what could not be checked, and that is never called healthy.
  Health health() const;
};

Assessment assess(const CheckContext& context, std::vector<Finding> findings);

}  // namespace rdmawatch::fabric
