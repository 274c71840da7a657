#pragma once

#include <optional>
#include <string>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

enum class EventKind {
  Device,
  Link,
  Inventory,
  Reset,
  Source,
  Alert,
  Transport,
  Driver,
  Operator,
  Daemon,
  Workload
};
std::string_view to_string(EventKind kind);
std::optional<EventKind> parse_event_kind(std::string_view name);

// One line of the timeline.
struct Event {
  WallTime at;
  EventKind kind = EventKind::Daemon;
  UnitId unit;
  std::string device;  // its name at the time
  std::string message;
  bool worrying = false;
};

}  // namespace rdmawatch
