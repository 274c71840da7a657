#pragma once

#include "rdmawatch/fabric/names.hpp"
#include "rdmawatch/fabric/pipeline.hpp"

namespace rdmawatch::fabric {

// Walks the subnet by directed routes, so it needs no subnet manager. Fails only if this port itself does.
Result<Subnet> discover(Pipeline& pipeline, const NameMap& names);

// These add to what discovery found. A node that does not answer is left without.
void read_forwarding_tables(Pipeline& pipeline, Subnet& subnet, std::optional<NodeIndex> only = {});
void read_partitions(Pipeline& pipeline, Subnet& subnet);
void read_firmware(Pipeline& pipeline, Subnet& subnet);
// The GUIDs that each host's port has beside its own, if it said.
std::map<End, std::vector<Guid>> read_alias_guids(Pipeline& pipeline, const Subnet& subnet);

enum class ManagerState : std::uint8_t { NotActive, Discovering, Standby, Master };
std::string_view to_string(ManagerState state);

struct Manager {
  Lid lid{};
  Guid guid{};
  unsigned priority = 0;
  ManagerState state{};
  std::uint32_t activity = 0;
  End at{};
};

// The LID of the master, as this port was told it.
Result<Lid> find_manager(Pipeline& pipeline);
Manager decode_manager(Wire info, Lid lid);
// Those that answer, among the ports that say they run one.
std::vector<Manager> read_managers(Pipeline& pipeline, const Subnet& subnet);
// If there is exactly one.
const Manager* master_among(const std::vector<Manager>& managers);

}  // namespace rdmawatch::fabric
