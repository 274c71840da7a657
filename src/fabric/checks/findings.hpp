#pragma once

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/checks.hpp"

namespace rdmawatch::fabric {

inline constexpr std::string_view mend_cable =
    "Clean and reseat both ends of the cable; if it goes on, replace the cable, then try another port.";
inline constexpr std::string_view reassign_lids =
    "Have the subnet manager sweep again, and look for a second one or for hand-set LIDs.";

// clang-format off
inline constexpr auto check_table = std::to_array<Check>({
  {"no_master_sm", "RdmaFabricSubnetManager", Severity::Critical, "Start a subnet manager, or find out why it hangs. Until then no link can come up and no route is mended."},
  {"several_masters", "RdmaFabricSubnetManager", Severity::Critical, "Stop all but one, and give the others the same SM_Key and a lower priority."},
  {"sm_failover", "RdmaFabricSubnetManager", Severity::Warning, "Read the old master's log to learn why it gave up."},
  {"duplicate_guid", "RdmaFabricAddressing", Severity::Critical, "Unplug one of the two, and have its vendor's tool give it a GUID of its own."},
  {"duplicate_lid", "RdmaFabricAddressing", Severity::Critical, reassign_lids},
  {"lmc_overlap", "RdmaFabricAddressing", Severity::Critical, reassign_lids},
  {"lmc_misaligned", "RdmaFabricAddressing", Severity::Warning, reassign_lids},
  {"invalid_lid", "RdmaFabricAddressing", Severity::Warning, reassign_lids},
  {"unknown_to_sa", "RdmaFabricAddressing", Severity::Warning, "Nobody can look up a path to it. Have the subnet manager sweep again, and read its log."},
  {"duplicate_description", "RdmaFabricAddressing", Severity::Info, "Set each node's description, or name them in a node-name-map."},
  {"forwarding_loop", "RdmaFabricRouting", Severity::Critical, "Have the subnet manager route again, and check any routing file that it loads."},
  {"forwarding_hole", "RdmaFabricRouting", Severity::Critical, "Have the subnet manager route again, and check its root GUIDs and any routing file."},
  {"credit_loop", "RdmaFabricRouting", Severity::Critical, "Use a routing engine that is free of deadlock, such as updn with root GUIDs or ftree, and check in the log that it did not fall back to minhop."},
  {"isolated_node", "RdmaFabricNodeSilent", Severity::Warning, "Check its power and its cables, and the nodes on the way to it."},
  {"silent_node", "RdmaFabricNodeSilent", Severity::Warning, "Check that the node runs and has its driver loaded, and that the M_Key is right."},
  {"link_flapping", "RdmaPortFlapping", Severity::Critical, mend_cable},
  {"symbol_errors", "RdmaSymbolErrors", Severity::Warning, mend_cable},
  {"link_errors", "RdmaLinkErrors", Severity::Warning, mend_cable},
  {"link_downed", "RdmaLinkDowned", Severity::Warning, "Unless someone worked on the cable or restarted a switch, look at its symbol errors."},
  {"discards", "RdmaPacketLoss", Severity::Critical, "Packets waited too long to be sent: look for a stalled receiver beyond this link, or for an MTU that differs."},
  {"lost_link", "RdmaFabricLinkLost", Severity::Warning, "Check the cable and both switches. If it was removed on purpose, accept that with 'rdmawatch ack'."},
  {"link_init", "RdmaFabricLinkInit", Severity::Warning, "The subnet manager has not brought it up: read its log."},
  {"narrow_link", "RdmaLinkDegraded", Severity::Warning, "Reseat the cable and compare the settings of both ends. If it is meant so, list it under fabric.expect."},
  {"slow_link", "RdmaLinkDegraded", Severity::Warning, "Check what the cable is rated for, and the settings of both ends. If it is meant so, list it under fabric.expect."},
  {"pkey_mismatch", "RdmaFabricPartitions", Severity::Warning, "Correct the subnet manager's partition file."},
  {"router_prefix", "RdmaFabricRouter", Severity::Warning, "Give each subnet a prefix of its own, such as 0xfec0000000000001."},
  {"router_partitions", "RdmaFabricRouter", Severity::Warning, "Add the router to the partition if its traffic is to leave the subnet."},
  {"router_gid", "RdmaFabricRouter", Severity::Warning, "Have the subnet manager assign routable alias GUIDs (OpenSM's rtr_aguid_enable)."},
  {"congestion", "RdmaFabricCongestion", Severity::Info, "Follow the wait from switch to switch with 'rdmawatch fabric path'; where it ends is the slow receiver or the full link."},
  {"saturated_counter", "RdmaCounterSaturated", Severity::Info, "Growth cannot be seen until it is cleared, as with 'perfquery -R'; rdmawatch never does that."},
  {"firmware_drift", "RdmaFabricFirmware", Severity::Info, "Bring nodes of one model to one version."},
  {"past_errors", "", Severity::Info, "They may be old. Scan with a longer --interval under load to see whether they grow."},
});
// clang-format on

// A typo does not compile.
struct CheckName {
  consteval CheckName(const char* name) {
    while (check_table.at(index).name != name) ++index;
  }
  const Check& operator*() const { return check_table.at(index); }
  std::size_t index = 0;
};

// Collects faults, leaving out what the config turns off.
class FindingCollector {
 public:
  explicit FindingCollector(const CheckContext& seen) : context(seen), subnet(seen.snapshot.subnet) {}

  RuleSettings settings(CheckName check, End end) const;
  // Without a severity, the check's own.
  void on_cable(CheckName check, End end, std::string message, std::optional<Severity> severity = {});
  void on_port(CheckName check, End end, std::string message, std::optional<Severity> severity = {});
  void on_absent(CheckName check, PortId subject, const std::string& name, std::string message);
  void on_subnet(CheckName check, std::string message, std::optional<Severity> severity = {});
  std::string names_of(const std::vector<End>& ends) const;
  std::vector<Fault> take() { return std::move(faults_); }

  const CheckContext& context;
  const Subnet& subnet;

 private:
  RuleSettings settings(const Check& check, const std::string& name, PortNumber port) const;
  void add(Fault fault, const RuleSettings& tuned);

  std::vector<Fault> faults_;
};

void check_addresses(FindingCollector& found);
void check_reach(FindingCollector& found);
void check_link_modes(FindingCollector& found);
void check_partitions(FindingCollector& found);
void check_routers(FindingCollector& found);
void check_routing(FindingCollector& found);
void check_managers(FindingCollector& found);
void check_firmware(FindingCollector& found);

}  // namespace rdmawatch::fabric
