#pragma once

#include <string>
#include <string_view>

namespace rdmawatch {

// config/prometheus/alerts.yml, with an alert for each rule after its hand-written part.
std::string update_alert_rules(std::string_view file);
// docs/alerts.md, with the facts of each rule brought up to date. The rest of its text stays.
std::string update_runbook(std::string_view runbook);

}  // namespace rdmawatch
