#pragma once

#include "html.hpp"
#include "rdmawatch/fabric/topology/phy.hpp"
#include "rdmawatch/health/finding.hpp"

namespace rdmawatch {

// A subnet as the page shows it: with a name of its own for each node, and its faults marked.
class SubnetMap {
 public:
  struct Fault {
    Severity severity;
    std::string text;
  };

  SubnetMap(const fabric::Subnet& shown, const fabric::PhyReadings& phy);
  // A cable's fault is marked at both ends. The worst stays.
  void mark(const UnitId& unit, Severity severity, const std::string& text);

  // With its GUID, if another node has the same name.
  const std::string& label(fabric::NodeIndex node) const { return labels_[static_cast<std::size_t>(node)]; }
  std::string label(fabric::End end) const;
  // Null if there is none. Port 0 stands for the node itself.
  const Fault* fault_at(fabric::End end) const;
  // The worst of the node's own, and of its ports.
  std::optional<Severity> severity_of(fabric::NodeIndex node) const;
  std::string_view style_at(fabric::End end) const;
  std::string link_at(fabric::End end) const;
  std::string serial_at(fabric::End end) const;
  unsigned hosts_on(fabric::NodeIndex node) const;
  // The switches by their distance from the hosts.
  const std::vector<std::vector<fabric::NodeIndex>>& tiers() const { return tiers_; }

  const fabric::Subnet& subnet;

 private:
  void find_tiers();

  std::vector<std::string> labels_;
  std::map<fabric::End, Fault> faults_;
  fabric::Serials serials_;
  std::vector<std::vector<fabric::NodeIndex>> tiers_;
};

// tier_picture.cpp: every switch and the cables between them. Empty if the names would not fit.
Html draw_tiers(const SubnetMap& map);

// port_grid.cpp
Html draw_switches(const SubnetMap& map);
// The nodes at both ends of a cable, or a node and its switch.
Html draw_neighbourhood(const SubnetMap& map, const UnitId& unit);

}  // namespace rdmawatch
