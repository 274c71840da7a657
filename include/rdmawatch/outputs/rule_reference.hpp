#pragma once

#include <string>
#include <string_view>

namespace rdmawatch {

// config/prometheus/alerts.yml
std::string render_alert_rules();
// docs/alerts.md, with the facts of each rule brought up to date. The rest of its text stays.
std::string update_runbook(std::string_view runbook);

}  // namespace rdmawatch
