#include "rdmawatch/model/reading.hpp"

namespace rdmawatch {

std::string_view to_string(Source source) {
  constexpr auto names =
      std::to_array<std::string_view>({"inventory", "state", "counters", "driver_counters", "ethtool", "pcie",
                                       "temperature", "link", "optics", "resources", "speed", "dcb"});
  static_assert(names.size() == all_sources.size());
  return names.at(static_cast<std::size_t>(source));
}

std::string_view to_string(Origin origin) {
  constexpr auto names = std::to_array<std::string_view>(
      {"counters", "counters_ext", "hw_counters", "ethtool", "ethtool_netlink", "aer"});
  return names.at(static_cast<std::size_t>(origin));
}

}  // namespace rdmawatch
