#include "rdmawatch/fabric/topology/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {

namespace {

using Warn = std::function<void(std::string_view)>;

// The stock tools take bare digits for decimal, while sysfs shows sixteen hexadecimal ones. Either may be
// meant.
std::vector<Guid> guids_meant_by(std::string_view text, const Warn& warn) {
  std::vector<Guid> guids;
  if (const auto guid = parse_written_guid(text)) guids.push_back(*guid);
  if (const auto decimal = parse_unsigned(text); decimal && !text.starts_with('0')) {
    guids.push_back(Guid{*decimal});
    warn(fmt::format("'{}' looks like a decimal GUID, and also names {}; write GUIDs in hexadecimal after 0x",
                     text, to_string(guids.back())));
  }
  return guids;
}

Result<std::string_view> name_in(std::string_view rest, const Warn& warn) {
  if (!rest.empty() && std::string_view("=,;:").find(rest.front()) != std::string_view::npos) {
    warn(fmt::format("the '{}' after the GUID is left out; a line reads 0x0002c90300a1b2c0 \"name\"",
                     rest.front()));
    if (const std::string_view after = trim(rest.substr(1)); !after.empty()) rest = after;
    if (std::ranges::count(rest, '"') == 1) return rest;
  }
  if (rest.starts_with('"')) {
    const auto close = rest.find('"', 1);
    if (close == std::string_view::npos) return Error{"the name's closing quote is missing"};
    if (const std::string_view after = trim(rest.substr(close + 1));
        !after.empty() && !after.starts_with('#'))
      warn("what follows the name's closing quote is left out");
    return rest.substr(1, close - 1);
  }
  constexpr auto other_quotes = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"'", "'"}, {"`", "`"}, {"“", "”"}, {"”", "”"}, {"‘", "’"}, {"„", "“"}, {"«", "»"}});
  for (const auto& [open, close] : other_quotes) {
    if (!rest.starts_with(open)) continue;
    warn("the name is in other quotes than \"these\", which the stock tools do not take");
    const auto end = rest.find(close, open.size());
    if (end != std::string_view::npos && end > open.size())
      return rest.substr(open.size(), end - open.size());
  }
  const std::string_view name = trim(rest.substr(0, rest.find('#')));
  if (name.find('"') != std::string_view::npos)
    warn(fmt::format("the name is read as '{}', with its quotes", name.substr(0, 40)));
  return name;
}

}  // namespace

std::optional<std::uint64_t> parse_written_number(std::string_view text) {
  return lowercase(text).starts_with("0x") ? parse_unsigned(text.substr(2), 16) : parse_unsigned(text);
}

std::optional<Guid> parse_written_guid(std::string_view text) {
  std::string digits = lowercase(text);
  std::erase(digits, ':');
  const auto number = parse_unsigned(std::string_view(digits).substr(digits.starts_with("0x") ? 2 : 0), 16);
  return number ? std::optional(Guid{*number}) : std::nullopt;
}

Result<NameMap> parse_name_map(std::string_view text, const std::string& file_name,
                               std::vector<std::string>& warnings) {
  constexpr std::size_t most_warnings = 10;
  constexpr std::size_t longest_name = 256;
  NameMap names;
  std::size_t doubts = 0;
  const Status read = read_lines(text, file_name, [&](std::string_view line, std::size_t number) -> Status {
    const Warn warn = [&](std::string_view cause) {
      if (++doubts <= most_warnings)
        warnings.push_back(printable(fmt::format("{}:{}: {}", file_name, number, cause)));
    };
    const std::string_view first = line.substr(0, line.find_first_of(" \t\"=,;"));
    const std::vector<Guid> guids = guids_meant_by(first, warn);
    if (guids.empty())
      return Error{
          fmt::format("'{}' is no GUID; a line reads 0x0002c90300a1b2c0 \"name\"", first.substr(0, 40))};
    const auto name = name_in(trim(line.substr(first.size())), warn);
    if (!name) return name.error();
    if (name->empty()) return Error{"the name is missing"};
    if (name->size() > longest_name)
      return Error{fmt::format("the name is longer than {} bytes", longest_name)};
    for (const Guid guid : guids) {
      // The first entry wins, as with the stock tools.
      if (const std::string& kept = names.try_emplace(guid, printable(*name)).first->second;
          kept != printable(*name))
        warn(fmt::format("{} keeps the name '{}' from an earlier line", to_string(guid), kept));
    }
    return Done{};
  });
  if (!read) return read.error();
  if (doubts > most_warnings)
    warnings.push_back(fmt::format("{}: {} more such warnings", file_name, doubts - most_warnings));
  return names;
}

}  // namespace rdmawatch::fabric
