#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "rdmawatch/base/json.hpp"
#include "rdmawatch/model/counter_set.hpp"

namespace rdmawatch {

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
template <typename T>
Json name_or_null(const std::optional<T>& value) {
  return value ? Json(to_string(*value)) : Json();
}

// A count in its counter's base unit, as a whole number where it is one.
Json exact_json(const Counter& counter, std::uint64_t count);

// A number, or null for none.
Json priority_json(std::string_view priority);
// The fields that say which series is meant.
Json series_json(const std::string& device, std::optional<PortNumber> port, const SeriesKey& key,
                 std::string_view netdev);

}  // namespace rdmawatch
