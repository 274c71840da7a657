#pragma once

#include "rdmawatch/fabric/checks/trends.hpp"
#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fabric/topology/accepted_cables.hpp"
#include "rdmawatch/fabric/topology/snapshot.hpp"
#include "rdmawatch/health/verdict.hpp"

namespace rdmawatch::fabric {

struct Check {
  std::string_view name;
  std::string_view rule;  // empty: only a scan reports it
  Severity severity;
  std::string_view next_step;
};

struct Fault {
  const Check* check = nullptr;
  Severity severity{};
  std::string message;
  PortId subject{};  // port 0 for a node, and GUID 0 too for the subnet
  std::string name;
  bool on_cable = false;
  std::vector<const Check*> also{};
};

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
  MonoTime now;
  bool brief = false;  // two readings of a scan, in which any growth counts
  std::optional<Failover> failover{};
};

// What only a new snapshot can change.
std::vector<Fault> check_structure(const CheckContext& context);
std::vector<Fault> check_counters(const CheckContext& context);

struct Assessment {
  std::vector<Fault> faults;  // worst first, and one for each cable
  std::vector<Unchecked> unchecked;

  // A known fault outranks what could not be checked, and that is never called healthy.
  Health health() const;
};

Assessment assess(const CheckContext& context, std::vector<Fault> faults);

}  // namespace rdmawatch::fabric
