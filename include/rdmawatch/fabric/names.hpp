#pragma once

#include <unordered_map>

#include "rdmawatch/fabric/subnet.hpp"

namespace rdmawatch::fabric {

using NameMap = std::unordered_map<Guid, std::string>;
inline constexpr std::size_t largest_name_map = std::size_t{16} << 20;

// Lines of `0xGUID "name"`. Errors read "FILE:LINE: cause".
Result<NameMap> parse_name_map(std::string_view text, const std::string& file_name);

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> parse_written_number(std::string_view text);
// With or without "0x", or in groups of four between colons.
std::optional<Guid> parse_written_guid(std::string_view text);

struct Target {
  NodeIndex node{};
  std::optional<PortNumber> port{};
  std::optional<Lid> lid{};  // if that is what named it
};

// A LID, GUID, GID or name, with "/PORT" after it if only one port is meant.
Result<Target> find_target(const Subnet& subnet, const std::string& text);

}  // namespace rdmawatch::fabric
