#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

std::vector<Source> sources_with(unsigned trait) {
  std::vector<Source> sources;
  for (const SourceInfo& source : source_table) {
    if (source.has(trait)) sources.push_back(source.id);
  }
  return sources;
}

std::string_view to_string(Origin origin) {
  constexpr auto names = std::to_array<std::string_view>(
      {"counters", "counters_ext", "hw_counters", "ethtool", "ethtool_netlink", "aer"});
  return names.at(static_cast<std::size_t>(origin));
}

}  // namespace rdmawatch
