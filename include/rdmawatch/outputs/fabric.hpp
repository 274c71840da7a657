#pragma once

#include "rdmawatch/fabric/checks/fabric_health.hpp"
#include "rdmawatch/outputs/daemon_metrics.hpp"
#include "rdmawatch/outputs/json.hpp"

namespace rdmawatch {

Json nodes_json(const fabric::Subnet& subnet);
Json cable_json(const fabric::Cable& cable);
Json links_json(const fabric::Subnet& subnet);
// A link's end with its counters.
Json port_counters_json(const fabric::Subnet& subnet, fabric::End end, const fabric::PortCounters& counters);

Json vantage_json(const fabric::Vantage& vantage);
// The fields `partial` and `unchecked`.
Json gaps_json(const std::vector<fabric::Unchecked>& gaps);
std::string summarise(const fabric::Subnet& subnet, const fabric::Assessment& assessment);
Json scan_json(const fabric::Subnet& subnet, const fabric::Assessment& assessment);

std::string nodes_csv(const fabric::Subnet& subnet);
std::string links_csv(const fabric::Subnet& subnet);
std::string format_routes(const fabric::Subnet& subnet);

struct FabricPage {
  const fabric::Subnet* subnet = nullptr;  // null before a daemon's first sweep
  bool outdated = false;                   // the daemon is blind, and this is what it saw last
  const fabric::Assessment& assessment;
  const fabric::PhyReadings& phy;
  std::optional<Verdict> verdict{};   // a daemon's; without one this is a scan's report
  std::vector<Event> timeline{};      // oldest first
  std::vector<fabric::Cable> lost{};  // seen before, and gone now
  WallTime now;
};
std::string render_fabric_page(const FabricPage& page);

// What a scrape shows at one moment. Taking it is quick; rendering takes a second on a large subnet, and may
// be done on any thread.
class FabricMetrics {
 public:
  FabricMetrics(const fabric::FabricHealth& health, Instant now,
                const std::optional<DaemonStatus>& daemon = {});
  std::string render() &&;

 private:
  Families summary_;
  std::shared_ptr<const fabric::SubnetSnapshot> snapshot_;
  std::shared_ptr<const std::vector<fabric::PortCounters>> counters_;
  fabric::PhyReadings phy_;
  std::vector<std::string> detailed_;
};

}  // namespace rdmawatch
