#include "rdmawatch/fabric/site_files.hpp"

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::size_t largest_name_map = std::size_t{16} << 20;

Result<Secret> read_key(const std::optional<std::string>& path) {
  if (!path) return Secret{};
  const auto text = read_file(*path, 4096);
  if (!text) return text.error();
  std::optional<std::uint64_t> key;
  // No message may quote the file.
  const Status read = read_lines(*text, *path, [&](std::string_view line, std::size_t /*number*/) -> Status {
    if (key) return Error{"the file must hold one key only"};
    key = parse_written_number(line);
    return key ? Status(Done{}) : Error{"a key is one 64-bit number, decimal or hexadecimal after 0x"};
  });
  if (!read) return read.error();
  if (!key) return Error{*path + ": it holds no key"};
  return Secret{*key};
}

}  // namespace

Result<SiteFiles> read_site_files(const Settings& settings) {
  const auto management = read_key(settings.m_key_file);
  if (!management) return management.error();
  const auto administrator = read_key(settings.sa_key_file);
  if (!administrator) return administrator.error();
  SiteFiles files{.keys = {*management, *administrator}};
  if (!settings.node_name_map) return files;
  const auto text = read_file(*settings.node_name_map, largest_name_map);
  if (!text) return text.error();
  auto names = parse_name_map(*text, *settings.node_name_map, files.warnings);
  if (!names) return names.error();
  files.names = std::move(*names);
  return files;
}

}  // namespace rdmawatch::fabric
