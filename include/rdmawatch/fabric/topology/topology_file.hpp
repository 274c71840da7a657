#pragma once

#include "rdmawatch/fabric/topology/cables.hpp"

namespace rdmawatch::fabric {

inline constexpr std::size_t largest_topology = std::size_t{64} << 20;

// In the format of ibnetdiscover, which ibsim loads.
std::string format_topology(const Subnet& subnet, const Serials& serials = {});

struct SkippedLine {
  std::size_t number = 0;
  std::string text;  // its start
};

struct SavedTopology {
  std::vector<Cable> cables;
  // What a terminal or the tool itself added, such as a prompt or a warning: the first hundred.
  std::vector<SkippedLine> skipped;
  std::size_t skipped_in_all = 0;
};

// Also reads the form of `ibnetdiscover -p`. Errors read "FILE:LINE: cause".
Result<SavedTopology> parse_topology(std::string_view text, const std::string& file_name);
// That form names an adapter by its port's GUID. This puts the node's in its place, where `subnet` has the
// port.
void name_adapters_by_node(std::vector<Cable>& cables, const Subnet& subnet);

}  // namespace rdmawatch::fabric
