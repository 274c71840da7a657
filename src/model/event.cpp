#include "rdmawatch/model/event.hpp"

#include <algorithm>
#include <array>

namespace rdmawatch {
namespace {

constexpr auto kind_names =
    std::to_array<std::string_view>({"device", "link", "inventory", "reset", "source", "alert", "transport",
                                     "driver", "operator", "daemon", "workload"});

}  // namespace

std::string_view to_string(EventKind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

std::optional<EventKind> parse_event_kind(std::string_view name) {
  const auto found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<EventKind>(found - kind_names.begin());
}

}  // namespace rdmawatch
