#pragma once

#include <fmt/format.h>

#include <vector>

#include "../known_counters.hpp"
#include "rdmawatch/health/rule.hpp"

namespace rdmawatch {

std::vector<Rule> link_rules();
std::vector<Rule> signal_rules();
std::vector<Rule> congestion_rules();

}  // namespace rdmawatch
