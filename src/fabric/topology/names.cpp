#include "rdmawatch/fabric/topology/names.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {

std::optional<std::uint64_t> parse_written_number(std::string_view text) {
  return lowercase(text).starts_with("0x") ? parse_unsigned(text.substr(2), 16) : parse_unsigned(text);
}

std::optional<Guid> parse_written_guid(std::string_view text) {
  std::string digits = lowercase(text);
  std::erase(digits, ':');
  const auto number = parse_unsigned(std::string_view(digits).substr(digits.starts_with("0x") ? 2 : 0), 16);
  return number ? std::optional(Guid{*number}) : std::nullopt;
}

Result<NameMap> parse_name_map(std::string_view text, const std::string& file_name) {
  NameMap names;
  const Status read = read_lines(text, file_name, [&](std::string_view line) -> Status {
    const std::string_view first = line.substr(0, line.find_first_of(" \t\""));
    const auto guid = parse_written_guid(first);
    if (!guid)
      return Error{
          fmt::format("'{}' is no GUID; a line reads 0x0002c90300a1b2c0 \"name\"", first.substr(0, 40))};
    std::string_view name = trim(line.substr(first.size()));
    if (name.starts_with('"')) {
      const auto close = name.find('"', 1);
      if (close == std::string_view::npos) return Error{"the name's closing quote is missing"};
      name = name.substr(1, close - 1);
    } else {
      name = trim(name.substr(0, name.find('#')));
    }
    constexpr std::size_t longest_name = 256;
    if (name.empty()) return Error{"the name is missing"};
    if (name.size() > longest_name)
      return Error{fmt::format("the name is longer than {} bytes", longest_name)};
    // The first entry wins, as with the stock tools.
    names.try_emplace(*guid, printable(name));
    return Done{};
  });
  if (!read) return read.error();
  return names;
}

}  // namespace rdmawatch::fabric
