#pragma once

#include <map>
#include <memory>
#include <tuple>

#include "rdmawatch/fabric/topology/routing.hpp"

namespace rdmawatch::fabric {

enum class ManagerState : std::uint8_t { NotActive, Discovering, Standby, Master };
std::string_view to_string(ManagerState state);

struct Manager {
  Lid lid{};
  Guid guid{};
  unsigned priority = 0;
  ManagerState state{};
  std::uint32_t activity = 0;
  End at{};
  bool mute = false;  // the rest is what it last said
};

// If there is exactly one.
const Manager* master_among(const std::vector<Manager>& managers);

struct NodeRecord {
  Lid lid{};
  Guid guid{};
  Guid port_guid{};
  PortNumber port{};
  NodeKind kind{};
  std::string description;
};

// The subnet as it was when the forwarding tables were read. They say nothing of what came later.
struct RoutedState {
  std::set<std::pair<PortId, PortId>> switch_cables;  // that were ACTIVE
  std::set<std::tuple<Guid, Lid, PortId>> hosts;      // with the switch port that each was on
};

// All that the checks need to know of a subnet, but for its counters.
struct SubnetSnapshot {
  Subnet subnet;
  std::vector<Manager> managers;
  bool administrator_answered = false;
  std::vector<End> unknown_to_administrator;
  std::map<End, NodeRecord> silent_nodes;   // who the SA says is behind an unanswered port
  std::vector<NodeRecord> unreached_nodes;  // the others that only the SA knows
  std::shared_ptr<const RoutedState> routed;
  bool tables_outdated = false;  // the cables between switches have changed since
  Routing routing;
  std::optional<bool> loop_on_one_level;         // whether the credit loop's flows share a service level
  std::map<End, std::vector<Guid>> alias_guids;  // read only if there is a router
  std::vector<Unchecked> unchecked;

  bool has_master() const;
};

}  // namespace rdmawatch::fabric
