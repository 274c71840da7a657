#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "rdmawatch/fabric/topology/link.hpp"
#include "rdmawatch/fabric/topology/vantage.hpp"
#include "rdmawatch/model/addresses.hpp"

namespace rdmawatch::fabric {

enum class NodeKind : std::uint8_t { Adapter = 1, Switch, Router };
std::string_view to_string(NodeKind kind);

enum class NodeIndex : std::uint32_t {};
enum class ServiceLevel : std::uint8_t {};

struct End {
  NodeIndex node{};
  PortNumber port{};
  auto operator<=>(const End&) const = default;
};

// A port as it is known from one discovery to the next.
struct PortId {
  Guid guid{};
  PortNumber port{};
  auto operator<=>(const PortId&) const = default;
};

// Port 0 stands for a whole node.
inline std::optional<PortNumber> unless_whole_node(PortNumber port) {
  return port == PortNumber{} ? std::nullopt : std::optional(port);
}

inline constexpr Lid first_multicast_lid{0xc000};
inline constexpr PortNumber no_route{255};
inline constexpr std::uint32_t nvidia_vendor = 0x02c9;

// The egress port at each hop from here, which needs no LIDs and no forwarding tables.
struct Route {
  static constexpr std::size_t most_hops = 63;

  std::string ports;
  Guid port_guid{};  // of the port that it leads to, whose M_Key goes with it

  Route through(PortNumber port) const { return {ports + static_cast<char>(port)}; }
};

// What identifies an adapter's or router's port, or a switch as a whole.
struct Address {
  Guid guid{};
  Lid lid{};
  unsigned lmc = 0;
  Lid manager{};
  std::uint64_t prefix = 0;
  std::uint32_t capabilities = 0;
  std::uint16_t more_capabilities = 0;
  unsigned guid_capacity = 0;
  ServiceLevel manager_level{};
  Route route;
  std::optional<ServiceLevel> level{};  // of the path from here, if the SA told it

  bool has_lid() const { return lid != Lid{} && lid < first_multicast_lid; }
  std::uint32_t lid_count() const { return 1U << lmc; }
  bool is_aligned() const { return static_cast<std::uint32_t>(lid) % lid_count() == 0; }
  // Its whole LMC range; none without a LID.
  std::vector<Lid> lids() const;
  bool runs_manager() const { return (capabilities & 0x2) != 0; }
};

struct SubnetPort {
  bool known = false;
  bool fresh = false;  // asked in this discovery, not carried over from the one before
  LogicalState state{};
  PhysicalState physical{};
  LinkMode mode;
  std::bitset<16> enabled_lanes;   // by Lanes
  std::bitset<16> enabled_speeds;  // by Speed
  std::bitset<16> supported_lanes;
  std::bitset<16> supported_speeds;
  bool filters_partitions = false;
  std::optional<End> peer;
  std::optional<Address> address;
  std::optional<std::vector<PartitionKey>> partitions;

  bool linked() const { return peer || (known && physical == PhysicalState::LinkUp); }
  bool active() const {
    return known && (state == LogicalState::Active || state == LogicalState::ActiveDefer);
  }
  // Known to be no full member of the default partition.
  bool is_limited() const;
};

// The adapter that NVIDIA builds into a switch for collective operations.
inline bool is_aggregation_node(std::string_view description) {
  return description.ends_with("Aggregation Node");
}

struct SubnetNode {
  NodeKind kind = NodeKind::Adapter;
  Guid guid{};
  Guid system_guid{};
  std::uint32_t vendor = 0;
  std::uint16_t model = 0;
  unsigned partition_capacity = 0;
  std::string description;
  std::string name;  // from the name map, else the description, else the GUID
  std::string firmware;
  std::string board;              // NVIDIA's PSID, which tells apart the cards that share a model
  std::vector<SubnetPort> ports;  // by number; only a switch has port 0
  bool fell_silent = false;

  unsigned filter_capacity = 0;
  std::optional<Lid> top_lid;
  std::optional<std::vector<std::uint8_t>> forwarding;  // the egress port, by LID

  bool is_switch() const { return kind == NodeKind::Switch; }
  bool is_host() const { return kind == NodeKind::Adapter && !is_aggregation_node(description); }
  bool has_active_link() const;
  // The entries of its forwarding table that name one of its ports.
  std::vector<std::pair<Lid, PortNumber>> routes() const;
};

// A second node with a GUID that is taken.
struct DuplicateNode {
  NodeIndex of{};
  End behind;
  std::string description;
};

// What discovery found. Switches come first, then each kind by name.
struct Subnet {
  std::vector<SubnetNode> nodes;
  std::unordered_map<Guid, NodeIndex> by_guid;
  End local;
  std::vector<End> linked_ends;  // in order
  std::vector<End> addressed;    // the ends that have an Address, in order
  std::vector<End> unanswered;   // linked, but nothing answers behind them
  std::vector<End> unread;       // said BUSY to the end, or refused; or the node behind them did
  std::vector<DuplicateNode> duplicates;
  Vantage vantage;
  bool levels_unread = false;  // the SA was too busy to give the service levels

  const SubnetNode& operator[](NodeIndex index) const { return nodes[static_cast<std::size_t>(index)]; }
  SubnetNode& operator[](NodeIndex index) { return nodes[static_cast<std::size_t>(index)]; }
  const SubnetPort& operator[](End end) const {
    return (*this)[end.node].ports[static_cast<std::size_t>(end.port)];
  }
  SubnetPort& operator[](End end) { return (*this)[end.node].ports[static_cast<std::size_t>(end.port)]; }

  std::optional<End> find(PortId id) const;
  // The port itself says that it has no link, which a port behind a silent node cannot.
  bool seen_down(PortId id) const;
  End addressed_as(End end) const { return (*this)[end.node].is_switch() ? End{end.node} : end; }
  const Address& address_of(End end) const { return *(*this)[addressed_as(end)].address; }
  // Whether packets sent to its LID can be expected to arrive, going by the port alone.
  bool in_service(End end) const;
  // It says so, or this port was told that the master is there.
  bool may_run_manager(End end) const {
    const Address& address = address_of(end);
    return address.runs_manager() || (address.has_lid() && address.lid == address_of(local).manager);
  }
  // The P_Key of this port that reaches `end`. Sending with any other would count as a violation there.
  std::optional<PartitionKey> key_towards(End end) const;
  // The place of `end` in linked_ends.
  std::optional<std::size_t> place_of(End end) const;
  // Of the ends of a cable, the one that stands for it: the switch's, if only one is a switch.
  End first_end(End end) const;
  // The planes of a multi-plane adapter's port share its GUID and LID; the first stands for them all.
  bool is_further_plane(End end) const;
  std::optional<End> owner_of(Lid lid) const;
  // Who claims each LID, LMC ranges included.
  std::multimap<Lid, End> lid_owners() const;
  // Those that more than one port claims.
  std::set<Lid> shared_lids() const;

  // "leaf-3/17"; the bare name for a switch's port 0.
  std::string name_of(End end) const;
  // "leaf-3/17 <-> gpu17 mlx5_0/1"
  std::string describe_cable(End end) const;
};

// Sorts the nodes, and lists the linked and addressed ends. Replies come in any order, and reports must not.
void put_in_order(Subnet& subnet);

inline PortId id_of(const Subnet& subnet, End end) {
  return {subnet[end.node].guid, end.port};
}

struct Unchecked {
  std::string check;
  std::string reason;
};

// What discovery itself could not see.
std::vector<Unchecked> gaps_in(const Subnet& subnet);
// Whether it is fit to be a baseline.
inline bool is_whole(const Subnet& subnet) {
  return !subnet.linked_ends.empty() && gaps_in(subnet).empty();
}

}  // namespace rdmawatch::fabric
