#include "rdmawatch/fleet/host_list.hpp"

#include <fmt/format.h>

#include <set>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fleet {
namespace {

Error too_many() {
  return {fmt::format("a list may have at most {} hosts", most_hosts)};
}

// "001-064,070"
Result<std::vector<std::string>> numbers_in(std::string_view ranges) {
  constexpr std::size_t most_digits = 18;
  std::vector<std::string> numbers;
  for (const std::string_view range : split(ranges, ',')) {
    const std::string_view from = trim(range.substr(0, range.find('-')));
    const std::string_view to = trim(range.substr(range.find('-') + 1));
    const auto first = parse_unsigned(from);
    const auto last = parse_unsigned(to);
    if (!first || !last || *first > *last || std::max(from.size(), to.size()) > most_digits)
      return Error{
          fmt::format("'{}' is not a number or a range such as 001-064", printable(range.substr(0, 80)))};
    if (*last - *first + numbers.size() >= most_hosts) return too_many();
    for (std::uint64_t number = *first; number <= *last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, from.size()));
  }
  if (numbers.empty()) return Error{"a pair of brackets is empty"};
  return numbers;
}

// Takes one name with its brackets from the front.
Result<std::vector<std::string>> take_names(std::string_view& text) {
  constexpr std::size_t longest_name = 253;
  std::vector<std::string> names{""};
  while (true) {
    const auto end = std::min(text.find_first_of("[], \t\r\n"), text.size());
    if (names.back().size() + end > longest_name)
      return Error{fmt::format("a host's name may have at most {} characters", longest_name)};
    for (std::string& name : names) name += text.substr(0, end);
    text.remove_prefix(end);
    if (!text.starts_with('[') && !text.starts_with(']')) return names;
    const auto close = text.find(']');
    if (close == 0 || close == std::string_view::npos)
      return Error{"the brackets in the list of hosts do not pair up"};
    const auto numbers = numbers_in(text.substr(1, close - 1));
    if (!numbers) return numbers.error();
    if (names.size() * numbers->size() > most_hosts) return too_many();
    for (const std::string& stem : std::exchange(names, {})) {
      for (const std::string& number : *numbers) names.push_back(stem + number);
    }
    text.remove_prefix(close + 1);
  }
}

}  // namespace

Result<std::vector<std::string>> parse_host_list(std::string_view text) {
  std::vector<std::string> hosts;
  std::set<std::string> seen;
  for (std::size_t listed = 0; !text.empty(); text.remove_prefix(text.empty() ? 0 : 1)) {
    const auto names = take_names(text);
    if (!names) return names.error();
    for (const std::string& name : *names) {
      if (!name.empty() && ++listed > most_hosts) return too_many();
      if (!name.empty() && seen.insert(name).second) hosts.push_back(printable(name));
    }
  }
  if (hosts.empty()) return Error{"the list of hosts is empty"};
  return hosts;
}

}  // namespace rdmawatch::fleet
