#include "rdmawatch/node/sources/sysfs.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <memory>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

SysfsRoot::SysfsRoot(std::string path) : path_(std::move(path)) {
  while (path_.ends_with('/')) path_.pop_back();
}

std::string SysfsRoot::port(const std::string& name, PortNumber number) const {
  return device(name) + "/ports/" + to_string(number);
}

bool SysfsRoot::reaches_netdev(const std::string& name) const {
  if (is_own()) return true;
  const std::string address = read_text(netdev(name) + "/address");
  return !address.empty() && address == read_text(SysfsRoot("/sys").netdev(name) + "/address");
}

Result<std::string> read_attribute(const std::string& path) {
  std::array<char, 4096 + 1> page;
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  // sysfs gives all that it has in the first read.
  const ssize_t size = file ? TEMP_FAILURE_RETRY(read(file.get(), page.data(), page.size())) : -1;
  if (size < 0) return system_error(path, errno);
  if (std::cmp_equal(size, page.size()))
    return Error{path + ": larger than the limit of " + std::to_string(page.size() - 1) + " bytes", EFBIG};
  return std::string(trim({page.data(), static_cast<std::size_t>(size)}));
}

std::string read_text(const std::string& path) {
  return printable(read_attribute(path).value_or("").substr(0, 256));
}

Result<std::uint64_t> read_number(const std::string& path) {
  const auto text = read_attribute(path);
  if (!text) return text.error();
  if (const auto number = parse_number(*text)) return *number;

  return Error{path + (text->empty() ? ": empty" : ": not a number"), EBADMSG};
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(path.c_str()), closedir);
  if (!directory) return system_error(path, errno);
  std::vector<std::string> names;
  while (const dirent* entry = readdir(directory.get())) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  std::ranges::sort(names, natural_less);
  return names;
}

std::string link_name(const std::string& path) {
  std::error_code no_link;
  return std::filesystem::read_symlink(path, no_link).filename();
}

bool path_exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

std::optional<std::uint64_t> parse_number(std::string_view text) {
  return text.starts_with("0x") ? parse_unsigned(text.substr(2), 16) : parse_unsigned(text);
}

std::optional<std::uint8_t> parse_state_number(std::string_view text) {
  const auto number = parse_unsigned(trim(text.substr(0, text.find(':'))));
  if (!number || *number > UINT8_MAX) return std::nullopt;
  return static_cast<std::uint8_t>(*number);
}

std::optional<LinkRate> parse_link_rate(std::string_view text) {
  const auto gigabits = take_number(text);
  if (!gigabits || *gigabits <= 0 || *gigabits > 1e6 || !trim(text).starts_with("Gb/sec"))
    return std::nullopt;
  LinkRate rate{BitRate::gigabits(*gigabits)};
  const auto open = text.find('(');
  const auto times = text.find('X', open);
  const auto close = text.find(')', times);
  if (close == std::string_view::npos) return rate;
  if (const auto lanes = parse_unsigned(text.substr(open + 1, times - open - 1)); lanes && *lanes <= 64) {
    rate.lanes = static_cast<unsigned>(*lanes);
  }
  rate.generation = printable(trim(text.substr(times + 1, close - times - 1)).substr(0, 16));
  return rate;
}

std::optional<Guid> parse_guid(std::string_view text) {
  std::string digits(text);
  std::erase(digits, ':');
  const auto value = digits.size() == 16 ? parse_unsigned(digits, 16) : std::nullopt;
  if (!value || *value == 0 || *value == UINT64_MAX) return std::nullopt;
  return Guid{*value};
}

bool is_pci_address(std::string_view text) {
  const auto parts = split(text, ':');
  return parts.size() == 3 && parts[0].size() >= 4 && parse_unsigned(parts[0], 16) &&
         parse_unsigned(parts[1], 16) && parts[2].size() == 4 && parts[2][2] == '.' &&
         parse_unsigned(parts[2].substr(0, 2), 16) && parse_unsigned(parts[2].substr(3));
}

}  // namespace rdmawatch
