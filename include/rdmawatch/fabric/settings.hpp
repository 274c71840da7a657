#pragma once

#include "rdmawatch/fabric/link.hpp"
#include "rdmawatch/fabric/names.hpp"
#include "rdmawatch/fabric/pipeline.hpp"

namespace rdmawatch::fabric {

struct LinkExpectation {
  std::string match = "*";
  std::optional<Lanes> lanes;
  std::optional<Speed> speed;
};

struct Settings {
  std::optional<std::string> port;
  std::optional<std::string> node_name_map;
  std::optional<std::string> m_key_file;
  std::optional<std::string> sa_key_file;
  Pace pace;
  std::vector<LinkExpectation> expectations;
  Duration sweep_interval = 30s;
  Duration discovery_interval = 5min;
  std::string listen = ":19880";
  std::optional<std::string> state_dir;
  std::optional<std::string> socket;
};

inline constexpr unsigned widest_window = 128, most_retries = 10, highest_rate_limit = 1'000'000;
inline constexpr Duration shortest_timeout = 1ms, longest_timeout = 30s;

// What the files that the settings name hold.
struct SiteFiles {
  NameMap names;
  Keys keys;
};

Result<SiteFiles> read_site_files(const Settings& settings);

}  // namespace rdmawatch::fabric
