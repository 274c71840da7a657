#include "rdmawatch/fabric/site_files.hpp"

#include <cerrno>
#include <filesystem>
#include <utility>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/fabric/key_files.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::size_t largest_site_file = std::size_t{16} << 20;

Result<PortKeys> read_port_keys(const std::optional<std::string>& path) {
  if (!path) return PortKeys{};
  const auto text = read_file(*path, largest_site_file);
  if (!text) return text.error();
  return parse_keys(*text, *path);
}

std::optional<std::string> neighbours_path(const Settings& settings) {
  if (!settings.m_key_file) return std::nullopt;
  return std::filesystem::path(*settings.m_key_file).replace_filename("neighbors").string();
}

std::vector<std::int64_t> when_keys_were_written(const Settings& settings) {
  std::vector<std::int64_t> times;
  for (const auto& path :
       {settings.m_key_file, settings.vs_key_file, settings.sa_key_file, neighbours_path(settings)}) {
    std::error_code absent;
    if (path) times.push_back(std::filesystem::last_write_time(*path, absent).time_since_epoch().count());
  }
  return times;
}

Result<Keys> read_keys(const Settings& settings, std::vector<std::string>& warnings) {
  auto management = read_port_keys(settings.m_key_file);
  if (!management) return management.error();
  auto vendor = read_port_keys(settings.vs_key_file);
  if (!vendor) return vendor.error();
  const auto administrator = read_port_keys(settings.sa_key_file);
  if (!administrator) return administrator.error();
  if (!administrator->by_port_guid.empty()) return Error{*settings.sa_key_file + ": the SA has one key only"};
  Keys keys{std::move(*management), std::move(*vendor), administrator->of_the_rest};
  if (keys.management.by_port_guid.empty()) return keys;

  const auto text = read_file(*neighbours_path(settings), largest_site_file);
  if (!text && text.error().code != ENOENT) return text.error();
  if (!text)
    warnings.push_back(*neighbours_path(settings) +
                       " is missing; without that file of OpenSM's, a node that hides "
                       "its GUID cannot be given its own M_Key");
  auto neighbours = parse_neighbours(text.value_or(""), *neighbours_path(settings));
  if (!neighbours) return neighbours.error();
  keys.neighbours = std::move(*neighbours);
  return keys;
}

}  // namespace

bool reread_changed_keys(const Settings& settings, SiteFiles& files) {
  const auto written = when_keys_were_written(settings);
  if (std::exchange(files.keys_written, written) == written) return false;
  std::vector<std::string> told_at_the_start;
  auto keys = read_keys(settings, told_at_the_start);
  if (keys) files.keys = std::move(*keys);
  return static_cast<bool>(keys);
}

Result<SiteFiles> read_site_files(const Settings& settings) {
  SiteFiles files{.keys_written = when_keys_were_written(settings)};
  auto keys = read_keys(settings, files.warnings);
  if (!keys) return keys.error();
  files.keys = std::move(*keys);
  if (!settings.node_name_map) return files;
  const auto text = read_file(*settings.node_name_map, largest_site_file);
  if (!text) return text.error();
  auto names = parse_name_map(*text, *settings.node_name_map, files.warnings);
  if (!names) return names.error();
  files.names = std::move(*names);
  return files;
}

}  // namespace rdmawatch::fabric
