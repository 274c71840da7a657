#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "rdmawatch/health/monitor.hpp"

namespace rdmawatch {

using Json = nlohmann::ordered_json;

// Invalid UTF-8 is replaced, and the text ends in a newline.
std::string to_text(const Json& json);

// What is not known is null.
template <typename T>
Json or_null(const std::optional<T>& value) {
  if (!value) return nullptr;
  if constexpr (std::is_enum_v<T>) {
    return static_cast<std::underlying_type_t<T>>(*value);
  } else {
    return *value;
  }
}
Json or_null(std::string_view text);
// A count in its counter's base unit, as a whole number where it is one.
Json exact_json(const Counter& counter, std::uint64_t count);

// Every device and port, with identity and state.
Json status_json(const Monitor& monitor, MonoTime now);
// Every counter; with `growth`, also how it moved between the last two readings.
Json counters_json(const Monitor& monitor, MonoTime now, bool growth);

}  // namespace rdmawatch
