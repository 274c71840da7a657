// GUIDs, LIDs and names.
#include <algorithm>
#include <set>

#include "findings.hpp"

namespace rdmawatch::fabric {
namespace {

void check_guids(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  std::set<NodeIndex> told;
  for (const DuplicateNode& twin : subnet.duplicates) {
    if (!told.insert(twin.of).second) continue;
    found.on_port("duplicate_guid", {twin.of},
                  fmt::format("{} and {}, behind {}, both have the node GUID {}.", subnet[twin.of].name,
                              twin.description.empty() ? "another node" : twin.description,
                              subnet.name_of(twin.behind), to_string(subnet[twin.of].guid)));
  }
  std::map<Guid, std::vector<End>> by_guid;
  for (const End end : subnet.addressed) {
    if (!subnet.is_further_plane(end)) by_guid[subnet.address_of(end).guid].push_back(end);
  }
  for (const auto& [guid, ends] : by_guid) {
    if (ends.size() > 1)
      found.on_port("duplicate_guid", ends[0],
                    fmt::format("{} share the port GUID {}.", found.names_of(ends), to_string(guid)));
  }
}

std::string describe_lids(const Subnet& subnet, End end) {
  const Address& address = subnet.address_of(end);
  const auto first = static_cast<std::uint32_t>(address.lid);
  return address.lmc == 0
             ? fmt::format("{} (LID {})", subnet.name_of(end), first)
             : fmt::format("{} (LIDs {}-{})", subnet.name_of(end), first, first + address.lid_count() - 1);
}

void check_lids(FindingCollector& found) {
  const Subnet& subnet = found.subnet;
  std::vector<End> by_lid;
  for (const End end : subnet.addressed) {
    const Address& address = subnet.address_of(end);
    if (subnet.in_service(end) && !subnet.is_further_plane(end)) by_lid.push_back(end);
    if (!address.has_lid() && subnet[end].active() && found.context.snapshot.has_master())
      found.on_port("invalid_lid", end,
                    fmt::format("{} is ACTIVE with LID {}, which is no unicast LID.", subnet.name_of(end),
                                to_string(address.lid)));
    if (address.has_lid() && !address.is_aligned()) {
      found.on_port("lmc_misaligned", end,
                    fmt::format("{} has LMC {}, so its base LID must be a multiple of {}.",
                                describe_lids(subnet, end), address.lmc, address.lid_count()));
    }
  }

  const auto first_lid = [&](End end) { return static_cast<std::uint32_t>(subnet.address_of(end).lid); };
  const auto lid_after = [&](End end) { return first_lid(end) + subnet.address_of(end).lid_count(); };
  std::ranges::stable_sort(by_lid, {}, first_lid);
  std::optional<End> reaches_furthest;
  for (const End end : by_lid) {
    if (reaches_furthest && first_lid(end) == first_lid(*reaches_furthest)) {
      found.on_port("duplicate_lid", end,
                    fmt::format("{} and {} both have LID {}.", subnet.name_of(*reaches_furthest),
                                subnet.name_of(end), first_lid(end)));
    } else if (reaches_furthest && first_lid(end) < lid_after(*reaches_furthest)) {
      found.on_port("lmc_overlap", end,
                    fmt::format("{} and {} overlap.", describe_lids(subnet, *reaches_furthest),
                                describe_lids(subnet, end)));
    }
    if (!reaches_furthest || lid_after(end) > lid_after(*reaches_furthest)) reaches_furthest = end;
  }
  for (const End end : found.context.snapshot.unknown_to_administrator)
    found.on_port("unknown_to_sa", end,
                  fmt::format("{} is ACTIVE, but the subnet administrator does not know it.",
                              describe_lids(subnet, end)));
}

void check_descriptions(FindingCollector& found) {
  std::map<std::string_view, std::vector<NodeIndex>> by_name;
  for (std::uint32_t index = 0; const SubnetNode& node : found.subnet.nodes) {
    if (node.kind != NodeKind::Adapter || node.is_host()) by_name[node.name].push_back(NodeIndex{index});
    ++index;
  }
  for (const auto& [name, nodes] : by_name) {
    if (nodes.size() == 1) continue;
    std::vector<std::string> guids;
    guids.reserve(nodes.size());
    for (const NodeIndex node : nodes) guids.push_back(to_string(found.subnet[node].guid));
    found.on_port("duplicate_description", {nodes[0]},
                  fmt::format("{} nodes are called {}: {}.", nodes.size(), name, join_some(guids)));
  }
}

}  // namespace

void check_addresses(FindingCollector& found) {
  check_guids(found);
  check_lids(found);
  check_descriptions(found);
}

}  // namespace rdmawatch::fabric
