#pragma once

#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/model/node.hpp"

namespace rdmawatch {

// A sentence on each `driver_stat` or `ethtool_stat` of the rule that none of its ports has, since only the
// hardware can tell a typo in those. Nothing until its devices have all been read after `since`.
std::optional<std::vector<std::string>> absent_statistics(const CustomRule& rule, const Node& node,
                                                          MonoTime since);

// A sentence on each selector that matches no device or port, be it watched or excluded. Nothing while a
// device has yet to be read.
std::optional<std::vector<std::string>> find_idle_selectors(const HealthSettings& settings, const Node& node,
                                                            const Listing& excluded);

}  // namespace rdmawatch
