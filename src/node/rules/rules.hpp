#pragma once

#include <fmt/format.h>

#include <vector>

#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/rule_run.hpp"

namespace rdmawatch {

std::vector<Rule> presence_rules();
std::vector<Rule> link_rules();
std::vector<Rule> signal_rules();
std::vector<Rule> loss_rules();
std::vector<Rule> congestion_rules();
std::vector<Rule> card_rules();
std::vector<Rule> network_rules();
std::vector<Rule> daemon_rules();
std::vector<Rule> fabric_rules();
Rule rule_of(const CustomRule& custom);

}  // namespace rdmawatch
