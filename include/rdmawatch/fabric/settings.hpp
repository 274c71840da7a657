#pragma once

#include <optional>
#include <string>
#include <vector>
#include "rdmawatch/base/time.hpp"
#include "rdmawatch/fabric/topology/link.hpp"

namespace rdmawatch::fabric {

struct RequestLimits {
  unsigned window = 64;
  unsigned smp_window = 4;
  unsigned rate_limit = 0;  // requests a second; 0 for none
  Duration timeout = 500ms;
  unsigned retries = 2;
};

struct LinkExpectation {
  std::string match = "*";
  std::optional<Lanes> lanes;
  std::optional<Speed> speed;
};

struct Settings {
  std::optional<std::string> port;
  std::optional<std::string> node_name_map;
  std::optional<std::string> m_key_file;
  std::optional<std::string> vs_key_file;
  std::optional<std::string> sa_key_file;
  RequestLimits limits;
  Duration manager_patience = 40s;  // as long as OpenSM's own standby waits
  std::vector<LinkExpectation> expectations;
  Duration sweep_interval = 30s;
  Duration discovery_interval = 5min;
  bool phy = false;
  std::optional<Duration> phy_interval;
  std::vector<std::string> phy_detail;  // globs on the names of the nodes that get every series
  std::string listen = ":19880";
  std::optional<std::string> state_dir;
  std::optional<std::string> socket;

  Duration time_for_phy() const { return phy_interval.value_or(10 * sweep_interval); }
};

inline constexpr unsigned widest_window = 128, most_retries = 10, highest_rate_limit = 1'000'000;
inline constexpr Duration shortest_timeout = 1ms, longest_timeout = 30s, longest_manager_patience = 10min;

}  // namespace rdmawatch::fabric
