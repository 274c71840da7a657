#pragma once

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/checks/checks.hpp"

namespace rdmawatch::fabric {

struct Check {
  std::string_view name;
  std::optional<RuleId> rule;    // nothing: only a scan reports it
  Severity severity;             // unless a rule grades it
  std::string_view next_step{};  // where it differs from the rule's
};

inline constexpr std::string_view mend_cable =
    "Clean and reseat both ends of the cable; if it goes on, replace the cable, then try another port.";
inline constexpr std::string_view reassign_lids =
    "Have the subnet manager sweep again, and look for a second one or for hand-set LIDs.";

// clang-format off
inline constexpr auto check_table = std::to_array<Check>({
  {"no_master_sm", RuleId::FabricSubnetManager, Severity::Critical, "Start a subnet manager, or find out why it hangs. Until then no link can come up and no route is mended."},
  {"several_masters", RuleId::FabricSubnetManager, Severity::Critical, "Stop all but one, and give the others the same SM_Key and a lower priority."},
  {"sm_failover", RuleId::FabricSubnetManager, Severity::Warning, "Read the old master's log to learn why it gave up."},
  {"duplicate_guid", RuleId::FabricAddressing, Severity::Critical, "Unplug one of the two, and have its vendor's tool give it a GUID of its own."},
  {"duplicate_lid", RuleId::FabricAddressing, Severity::Critical, reassign_lids},
  {"lmc_overlap", RuleId::FabricAddressing, Severity::Critical, reassign_lids},
  {"lmc_misaligned", RuleId::FabricAddressing, Severity::Warning, reassign_lids},
  {"invalid_lid", RuleId::FabricAddressing, Severity::Warning, reassign_lids},
  {"unknown_to_sa", RuleId::FabricAddressing, Severity::Warning, "Nobody can look up a path to it. Have the subnet manager sweep again, and read its log."},
  {"duplicate_description", RuleId::FabricAddressing, Severity::Info, "Set each node's description, or name them in a node-name-map."},
  {"forwarding_loop", RuleId::FabricRouting, Severity::Critical, "Have the subnet manager route again, and check any routing file that it loads."},
  {"forwarding_hole", RuleId::FabricRouting, Severity::Critical, "Have the subnet manager route again, and check its root GUIDs and any routing file."},
  {"credit_loop", RuleId::FabricRouting, Severity::Critical, "Use a routing engine that is free of deadlock, such as updn with root GUIDs or ftree, and check in the log that it did not fall back to minhop."},
  {"switch_down", RuleId::FabricSwitchDown, Severity::Critical},
  {"isolated_node", RuleId::FabricNodeSilent, Severity::Warning, "Check its power and its cables, and the nodes on the way to it."},
  {"silent_node", RuleId::FabricNodeSilent, Severity::Warning, "Check that the node runs and has its driver loaded, and that the M_Key is right."},
  {"link_flapping", RuleId::PortFlapping, Severity::Critical, mend_cable},
  {"symbol_errors", RuleId::SymbolErrors, Severity::Warning, mend_cable},
  {"link_errors", RuleId::LinkErrors, Severity::Warning, mend_cable},
  {"signal_degraded", RuleId::SignalDegraded, Severity::Warning},
  {"optics", RuleId::Optics, Severity::Warning},
  {"switch_hardware", RuleId::FabricSwitchHardware, Severity::Warning},
  {"link_downed", RuleId::LinkDowned, Severity::Warning, "Unless someone worked on the cable or restarted a switch, look at its symbol errors."},
  {"discards", RuleId::PacketLoss, Severity::Critical, "Packets waited too long to be sent: look for a stalled receiver beyond this link, or for an MTU that differs."},
  {"lost_link", RuleId::FabricLinkLost, Severity::Warning},
  {"link_init", RuleId::FabricLinkInit, Severity::Warning},
  {"narrow_link", RuleId::LinkDegraded, Severity::Warning, "Reseat the cable and compare the settings of both ends. If it is meant so, list it under fabric.expect."},
  {"slow_link", RuleId::LinkDegraded, Severity::Warning, "Check what the cable is rated for, and the settings of both ends. If it is meant so, list it under fabric.expect."},
  {"pkey_mismatch", RuleId::FabricPartitions, Severity::Warning},
  {"router_prefix", RuleId::FabricRouter, Severity::Warning, "Give each subnet a prefix of its own, such as 0xfec0000000000001."},
  {"router_partitions", RuleId::FabricRouter, Severity::Warning, "Add the router to the partition if its traffic is to leave the subnet."},
  {"router_gid", RuleId::FabricRouter, Severity::Warning, "Have the subnet manager assign routable alias GUIDs (OpenSM's rtr_aguid_enable)."},
  {"congestion", RuleId::FabricCongestion, Severity::Info},
  {"saturated_counter", RuleId::CounterSaturated, Severity::Info, "Growth cannot be seen until it is cleared, as with 'perfquery -R'; rdmawatch never does that."},
  {"firmware_drift", RuleId::FabricFirmware, Severity::Info},
  {"past_errors", std::nullopt, Severity::Info, "They may be old. Scan with a longer --interval under load to see whether they grow."},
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

// Collects findings, leaving out what the config turns off.
class FindingCollector {
 public:
  explicit FindingCollector(const CheckContext& seen) : context(seen), subnet(seen.snapshot.subnet) {}

  RuleSettings settings(CheckName check, End end) const;
  // Without a severity, the check's own. Null if the config turns it off; else valid until the next.
  Finding* on_cable(CheckName check, End end, std::string message, std::optional<Severity> severity = {});
  void on_port(CheckName check, End end, std::string message, std::optional<Severity> severity = {});
  Finding* on_absent(CheckName check, PortId subject, const std::string& name, std::string message,
                     std::optional<Severity> severity = {});
  void on_subnet(CheckName check, std::string message, std::optional<Severity> severity = {});
  // For what a rule has graded already.
  void keep(Finding finding) { findings_.push_back(std::move(finding)); }
  Subject cable_subject(End end) const;
  // Gives a finding of the check's rule the check's name and next step, and a cable's its far end.
  void label(Finding& finding, const Check& check, std::optional<End> cable) const;
  std::string names_of(const std::vector<End>& ends) const;
  const std::vector<Finding>& so_far() const { return findings_; }
  std::vector<Finding> take() { return std::move(findings_); }

  const CheckContext& context;
  const Subnet& subnet;

 private:
  RuleSettings settings(const Check& check, const std::string& name, PortNumber port) const;
  Finding* add(const Check& check, const RuleSettings& tuned, Subject subject, std::string message,
               std::optional<Severity> severity, std::optional<End> cable = {});

  std::vector<Finding> findings_;
};

void check_addresses(FindingCollector& found);
void check_reach(FindingCollector& found);
// Returns the nodes that are gone with them.
std::set<Guid> check_lost_switches(FindingCollector& found);
void check_bounced_switches(FindingCollector& found);
void check_link_modes(FindingCollector& found);
void check_partitions(FindingCollector& found);
void check_routers(FindingCollector& found);
void check_routing(FindingCollector& found);
void check_managers(FindingCollector& found);
void check_firmware(FindingCollector& found);

// Runs the rules that hold for any link on the cable that `end` stands for. Returns whether it is at fault.
bool check_link_rules(FindingCollector& found, End end, std::map<std::string, Judgements>& judgements);
// What the registers say of cables and switches. It comes after the link rules, to which it may give way.
void check_phy(FindingCollector& found, std::map<std::string, Judgements>& judgements);
void check_custom_rule(FindingCollector& found, const Rule& rule, Judgements& judgements);

}  // namespace rdmawatch::fabric
