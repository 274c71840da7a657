#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "rdmawatch/base/result.hpp"
#include "rdmawatch/model/device.hpp"

namespace rdmawatch::fabric {

using NameMap = std::unordered_map<Guid, std::string>;

// Lines of `0xGUID "name"`. One that cannot be meant as it stands is read as it was likely meant, and gets a
// warning. Both those and errors read "FILE:LINE: cause".
Result<NameMap> parse_name_map(std::string_view text, const std::string& file_name,
                               std::vector<std::string>& warnings);

// Decimal, or hexadecimal after "0x".
std::optional<std::uint64_t> parse_written_number(std::string_view text);
// With or without "0x", or in groups of four between colons.
std::optional<Guid> parse_written_guid(std::string_view text);

}  // namespace rdmawatch::fabric
