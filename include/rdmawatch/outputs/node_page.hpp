#pragma once

#include <array>

#include "rdmawatch/node/node_health.hpp"
#include "rdmawatch/node/port_course.hpp"

namespace rdmawatch {

// How far the charts can look back. The first is the default.
struct ChartRange {
  std::string_view name;
  Duration span;
  Duration slice;
};
inline constexpr std::array chart_ranges{ChartRange{"2h", 2h, 5min}, ChartRange{"6h", 6h, 10min},
                                         ChartRange{"24h", 24h, 30min}};
inline constexpr std::size_t most_charted_ports = 32;

struct NodePast {
  std::vector<Event> timeline;  // oldest first
  PortCourses courses;
  std::string missing{};  // why the courses lack what is stored
};

// Those with alerts come first.
std::vector<UnitId> ports_to_chart(const NodeHealth& health);
std::string render_node_page(const NodeHealth& health, const NodePast& past, Instant now, bool simulated);

}  // namespace rdmawatch
