#include "port_charts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "chart.hpp"

namespace rdmawatch {
namespace {

using Slices = std::span<const PortSlice>;

template <typename Pick>
Chart::Line line_of(std::string_view name, Slices slices, Pick pick) {
  Chart::Line line{name, {}};
  for (const PortSlice& slice : slices) line.values.push_back(std::invoke(pick, slice));
  return line;
}

std::vector<Chart::Line> both_ways(Slices slices, PortSlice::BothWays PortSlice::* measure) {
  return {line_of("received", slices, [&](const PortSlice& slice) { return (slice.*measure).received; }),
          line_of("sent", slices, [&](const PortSlice& slice) { return (slice.*measure).sent; })};
}

std::string as_rate(double per_second) {
  return format_quantity(per_second) + "/s";
}

Chart error_chart(Slices slices) {
  Chart chart{"Errors a minute",
              format_quantity,
              {line_of("errors a minute", slices, &PortSlice::errors_per_minute)},
              1};
  chart.of_faults = true;
  for (const PortSlice& one : slices)
    chart.remarks.push_back(
        one.commonest_error != nullptr ? fmt::format("Most are {}.", one.commonest_error->name) : "");
  return chart;
}

Chart pause_chart(Slices slices, bool ethernet) {
  if (!ethernet)
    return {"Waiting to send", as_rate, {line_of("ticks", slices, &PortSlice::wait_ticks_per_second)}};
  if (std::ranges::any_of(slices, [](const PortSlice& slice) {
        return slice.paused_share.received || slice.paused_share.sent;
      }))
    return {"Pauses", format_percent, both_ways(slices, &PortSlice::paused_share), 0.05};
  return {"Pause frames", as_rate, both_ways(slices, &PortSlice::pause_frames_per_second)};
}

Chart traffic_chart(Slices slices, const PortView& view) {
  return {"Traffic", [](double bits) { return format_bit_rate({bits}); },
          both_ways(slices, &PortSlice::bits_per_second),
          view.port.last_rate.value_or(BitRate{}).bits_per_second};
}

}  // namespace

Html port_charts(const PortView& view, const WorkloadLog& workloads, const NodePast& past, WallTime now) {
  constexpr std::size_t most_jobs = 40;
  const std::vector<PortSlice> all = past.courses.of(view.unit());
  // The charts begin where the data does.
  const auto first = std::find_if(all.begin(), std::prev(all.end()), [](const PortSlice& slice) {
    return slice.errors_per_minute || slice.bits_per_second.received;
  });
  const Slices slices(first, all.end());
  ChartAxis axis{past.courses.since() + (first - all.begin()) * past.courses.slice(), now,
                 past.courses.slice()};
  for (const Event& event : past.timeline) {
    if (event.at >= axis.since && event.kind != EventKind::Workload && event.unit.contains(view.unit()))
      axis.events.push_back({event.at, event.message, event.worrying});
  }
  for (auto use = workloads.uses().rbegin(); use != workloads.uses().rend() && axis.jobs.size() < most_jobs;
       ++use) {
    const WallTime until = use->ended ? use->ended->wall : now;
    if (use->port.unit == view.unit() && until > axis.since)
      axis.jobs.push_back({use->began.wall, until, to_string(use->workload)});
  }
  return element("div",
                 draw_chart(error_chart(slices), axis) +
                     draw_chart(pause_chart(slices, view.is_ethernet()), axis) +
                     draw_chart(traffic_chart(slices, view), axis),
                 "charts");
}

}  // namespace rdmawatch
