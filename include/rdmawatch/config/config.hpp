#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/fabric/settings.hpp"
#include "rdmawatch/fleet/settings.hpp"
#include "rdmawatch/health/settings.hpp"
#include "rdmawatch/model/reading.hpp"
#include "rdmawatch/probe/settings.hpp"

namespace rdmawatch {

// Those that are not given follow another, or have their default.
PerSource<Duration> intervals_with(const PerSource<std::optional<Duration>>& given);

struct OptionalSources {
  bool optics = true;
  bool verbs_events = false;
  bool kernel_log = false;
  bool lldp = false;
  bool workloads = true;
  std::optional<std::string> job_folder;
};

struct Config {
  std::string listen = ":19879";
  std::string sysfs_root = "/sys";
  std::optional<std::string> state_dir;
  std::optional<std::string> socket;
  PerSource<Duration> intervals = intervals_with({});
  std::vector<std::string> extra_ethtool;
  OptionalSources sources;
  bool node_exporter_compat = false;
  HealthSettings health;
  probe::Settings probe;
  fabric::Settings fabric;
  fleet::Settings fleet;
  std::string folder_name = "rdmawatch";  // of the default state and socket folders; no key
  std::vector<std::string> warnings;      // on settings that do not do what they seem to
};

// Errors read "FILE:LINE: cause".
Result<Config> parse_config(const std::string& text, const std::string& file_name);

// What the command line says; it overrides the file.
struct ConfigFlags {
  std::optional<std::string> file;
  std::optional<std::string> listen;
  std::optional<std::string> sysfs_root;
  std::optional<std::string> state_dir;
  std::optional<std::string> socket;

  // Set by the fabric's commands, for which `listen`, `state_dir` and `socket` are those under `fabric:`.
  std::function<void(fabric::Settings&)> for_fabric{};

  // The file named, else /etc/rdmawatch/rdmawatch.yaml if it exists.
  std::optional<std::string> effective_file() const;
};

Result<Config> load_config(const ConfigFlags& flags);

// Every setting in effect, as a config file that means the same.
std::string config_to_yaml(const Config& config);
std::string config_to_json(const Config& config);

// Where things go when the config does not say: system folders for root, the user's own otherwise.
std::string state_dir_of(const Config& config);
std::string socket_of(const Config& config);
std::string fabric_baseline_path(const Config& config, const std::string& name);
inline constexpr const char* system_state_dir = "/var/lib/rdmawatch";
inline constexpr const char* system_socket = "/run/rdmawatch/rdmawatch.sock";

}  // namespace rdmawatch
