#pragma once

#include "rdmawatch/fabric/administrator.hpp"
#include "rdmawatch/fabric/names.hpp"
#include "rdmawatch/fabric/routing.hpp"

namespace rdmawatch::fabric {

// All that the checks need to know of a subnet, but for its counters.
struct Survey {
  Subnet subnet;
  std::vector<Manager> managers;
  bool administrator_answered = false;
  std::vector<End> unknown_to_administrator;
  std::map<End, NodeRecord> silent_nodes;   // who the SA says is behind an unanswered port
  std::vector<NodeRecord> unreached_nodes;  // the others that only the SA knows
  Routing routing;
  std::optional<bool> loop_on_one_level;         // whether the credit loop's flows share a service level
  std::map<End, std::vector<Guid>> alias_guids;  // read only if there is a router
  std::vector<Unchecked> unchecked;

  bool has_master() const;
};

Result<Survey> survey_subnet(Pipeline& pipeline, const NameMap& names);

}  // namespace rdmawatch::fabric
