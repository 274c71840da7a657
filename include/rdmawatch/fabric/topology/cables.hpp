#pragma once

#include <algorithm>

#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

struct CableEnd {
  PortId id;
  bool on_switch = false;
  std::string name;
  Lid lid{};
  std::string serial{};          // of the module or cable that is plugged in, if known
  bool by_port_guid = false;     // `id` has that in place of the node's
  std::string earlier_serial{};  // until the change is accepted or verified
};

using Serials = std::map<PortId, std::string>;

// A cable that stands on its own, so that it can be stored and compared.
struct Cable {
  CableEnd a;  // a switch's, if either is
  CableEnd b;
  LinkMode mode;
  LogicalState state{};
  bool acknowledged = false;  // as slow as it is

  std::pair<PortId, PortId> key() const { return std::minmax(a.id, b.id); }
};

// "gpu17" of "gpu17 mlx5_0"; any other kind of name as it is.
std::string host_of(const CableEnd& end);
CableEnd cable_end(const Subnet& subnet, End end);
// `end` must have a peer, and becomes side a.
Cable cable_at(const Subnet& subnet, End end);
std::vector<Cable> cables_of(const Subnet& subnet, const Serials& serials = {});
// "leaf-3/17 <-> gpu17 mlx5_0/1"
std::string to_string(const Cable& cable);

enum class ChangeKind { Lost, Moved, Slowed, Replaced, New };
std::string_view to_string(ChangeKind kind);

struct CableChange {
  ChangeKind kind{};
  std::optional<Cable> before;
  std::optional<Cable> after;
};

// Whether a serial that both know differs. They must join the same two ports.
bool is_replaced(const Cable& before, const Cable& after);
std::string describe(const CableChange& change);
std::vector<CableChange> compare(const std::vector<Cable>& before, const std::vector<Cable>& after);
// Where a part of `subnet` was not seen, a cable is missing from it only if one of its ports says so.
bool is_surely_absent(const Cable& cable, const Subnet& subnet);
std::vector<CableChange> changes_between(const Subnet& before, const Subnet& after);

}  // namespace rdmawatch::fabric
