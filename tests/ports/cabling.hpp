// Whom a route or a LID leads to. It starts from the test's topology, and learns from the answers that pass.
#pragma once

#include <map>
#include <unordered_map>

#include "scenario.hpp"
#include "simulator.hpp"

namespace ports {

struct Node;

struct End {
  Node* node = nullptr;
  unsigned port = 0;

  explicit operator bool() const { return node != nullptr; }
  auto operator<=>(const End&) const = default;
  // The port that has the LID, the keys and the P_Key table.
  End addressed() const;
  End peer() const;
  Settings settings() const;
};

struct Node {
  std::uint64_t guid = 0;
  bool is_switch = false;
  unsigned ports = 0, vendor_id = 0, device = 0;
  std::map<unsigned, End> peers;
};

class Cabling {
 public:
  explicit Cabling(Simulator& simulator);

  End own() const { return own_; }
  // These give the addressed port, or none.
  End at_route(View route) const;
  End at_lid(unsigned lid);

  void learn_node(View route, View info);
  void learn_lids(End end, View info);

 private:
  End described_by(View info);

  Simulator& simulator_;
  std::unordered_map<std::uint64_t, Node> nodes_;
  std::unordered_map<unsigned, End> lids_;
  End own_;
};

}  // namespace ports
