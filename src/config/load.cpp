#include <unistd.h>

#include "rdmawatch/base/io/environment.hpp"
#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/listen_address.hpp"
#include "rdmawatch/config/config.hpp"

namespace rdmawatch {
namespace {

constexpr const char* system_config = "/etc/rdmawatch/rdmawatch.yaml";
constexpr std::size_t largest_config = std::size_t{256} * 1024;

}  // namespace

PerSource<Duration> intervals_with(const PerSource<std::optional<Duration>>& given) {
  PerSource<Duration> intervals;
  for (const SourceInfo& source : source_table) {
    const Source leader =
        std::holds_alternative<Source>(source.interval) ? std::get<Source>(source.interval) : source.id;
    intervals[source.id] =
        given[source.id].value_or(given[leader].value_or(std::get<Duration>(info_of(leader).interval)));
  }
  return intervals;
}

std::optional<std::string> ConfigFlags::effective_file() const {
  if (!file && access(system_config, F_OK) == 0) return system_config;
  return file;
}

Result<Config> load_config(const ConfigFlags& flags) {
  Result<Config> config = Config{};
  if (const auto file = flags.effective_file()) {
    const auto text = read_file(*file, largest_config);
    if (!text) return text.error();
    config = parse_config(*text, *file);
    if (!config) return config;
  }
  if (flags.for_fabric) {
    flags.for_fabric(config->fabric);
    config->folder_name = "rdmawatch-fabric";
    config->listen = config->fabric.listen;
    config->state_dir = config->fabric.state_dir;
    config->socket = config->fabric.socket;
  }
  if (flags.listen) {
    if (const auto address = parse_listen_address(*flags.listen); !address)
      return Error{"--listen: " + address.error().message};
    config->listen = *flags.listen;
  }
  if (flags.sysfs_root) config->sysfs_root = *flags.sysfs_root;
  if (flags.state_dir) config->state_dir = flags.state_dir;
  if (flags.socket) config->socket = flags.socket;
  return config;
}

std::string state_dir_of(const Config& config) {
  if (config.state_dir) return *config.state_dir;
  if (const auto from_systemd = environment("STATE_DIRECTORY")) return *from_systemd;
  const auto home = environment("HOME");
  if (geteuid() == 0 || !home) return "/var/lib/" + config.folder_name;
  return environment("XDG_STATE_HOME").value_or(*home + "/.local/state") + "/" + config.folder_name;
}

std::string socket_of(const Config& config) {
  if (config.socket) return *config.socket;
  if (const auto from_systemd = environment("RUNTIME_DIRECTORY")) return *from_systemd + "/rdmawatch.sock";
  if (geteuid() == 0) return "/run/" + config.folder_name + "/rdmawatch.sock";
  return environment("XDG_RUNTIME_DIR").value_or(state_dir_of(Config{})) + "/" + config.folder_name + ".sock";
}

std::string fabric_baseline_path(const Config& config, const std::string& name) {
  return state_dir_of(config) + "/baselines/" + name + ".topo";
}

}  // namespace rdmawatch
