// Charts are drawn here and not in the browser, so that they show without scripts.
#include "chart.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {
namespace {

class ChartDrawing {
 public:
  ChartDrawing(const Chart& chart, const ChartAxis& axis) : chart_(chart), axis_(axis) {
    for (const Chart::Line& line : chart.lines) {
      for (const auto& value : line.values) highest_ = std::max(highest_, value);
    }
  }

  Html draw() const {
    Html caption = element("strong", chart_.title);
    for (std::size_t index = 0; index < chart_.lines.size() && chart_.lines.size() > 1; ++index)
      caption += element("span", chart_.lines[index].name, fmt::format("key {}", style_of(index)));
    caption += element("span",
                       !highest_        ? "not measured"
                       : *highest_ == 0 ? "none"
                                        : "up to " + chart_.format(*highest_),
                       "faint");
    const Duration span = axis_.now - axis_.since;
    const Html ticks = element("span", format_distance(axis_.since, axis_.now)) +
                       element("span", format_distance(axis_.now - span / 2, axis_.now)) +
                       element("span", "now");
    return element(
        "figure", element("figcaption", caption) +
                      element_with("svg", {{"class", "chart"}, {"role", "img"}, {"aria-label", chart_.title}},
                                   jobs() + lines() + readings() + events()) +
                      element("div", ticks, "axis faint"));
  }

 private:
  std::string_view style_of(std::size_t line) const {
    return chart_.of_faults ? "faults" : line == 0 ? "first" : "second";
  }

  WallTime start_of(std::size_t slice) const {
    return axis_.since + static_cast<Duration::rep>(slice) * axis_.slice;
  }

  // From 0 to 100.
  double x_of(WallTime time) const {
    return std::clamp(
        100 * to_seconds(time - axis_.since) / std::max(to_seconds(axis_.now - axis_.since), 1.0), 0.0,
        100.0);
  }

  static std::string percent(double x) { return fmt::format("{:.2f}%", x); }

  Html column(std::string_view style, WallTime since, WallTime until, const std::string& tip) const {
    return element_with("rect",
                        {{"class", style},
                         {"x", percent(x_of(since))},
                         {"width", percent(x_of(until) - x_of(since))},
                         {"height", style == "job" ? "16" : "100%"}},
                        element("title", tip));
  }

  Html jobs() const {
    Html bands;
    for (const ChartAxis::Band& job : axis_.jobs) {
      // The inner picture cuts the name off at the job's end.
      bands +=
          column("job", job.since, job.until, job.text) +
          element_with(
              "svg", {{"x", percent(x_of(job.since))}, {"width", percent(x_of(job.until) - x_of(job.since))}},
              element_with("text", {{"x", "4"}, {"y", "12"}}, job.text));
    }
    return bands;
  }

  // A slice that was not measured is a gap.
  Html lines() const {
    constexpr double floor = 98;
    constexpr double height = 76;
    const double top = std::max(highest_.value_or(0), chart_.least_top);
    Html paths;
    for (std::size_t line = 0; line < chart_.lines.size(); ++line) {
      const auto& values = chart_.lines[line].values;
      std::string outline;
      std::string area;
      for (std::size_t slice = 0; slice < values.size(); ++slice) {
        if (!values[slice]) continue;
        const double y = floor - (top > 0 ? height * *values[slice] / top : 0);
        const double left = x_of(start_of(slice));
        const double right = x_of(start_of(slice + 1));
        outline +=
            fmt::format("{}{:.1f} {:.1f}H{:.1f}", slice > 0 && values[slice - 1] ? 'L' : 'M', left, y, right);
        if (y < floor) area += fmt::format("M{:.1f} {}V{:.1f}H{:.1f}V{}", left, floor, y, right, floor);
      }
      const std::string_view style = highest_ > 0.0 ? style_of(line) : "calm";
      paths += element_with("path", {{"class", fmt::format("area {}", style)}, {"d", area}}) +
               element_with("path", {{"class", fmt::format("line {}", style)}, {"d", outline}});
    }
    return element_with("svg", {{"viewBox", "0 0 100 100"}, {"preserveAspectRatio", "none"}}, paths);
  }

  Html readings() const {
    Html columns;
    for (std::size_t slice = 0; highest_ > 0.0 && slice < chart_.lines.front().values.size(); ++slice) {
      std::string tip;
      for (const Chart::Line& line : chart_.lines) {
        if (const auto& value = line.values[slice])
          tip += fmt::format(" {} {}.", chart_.format(*value), line.name);
      }
      if (slice < chart_.remarks.size()) tip += " " + chart_.remarks[slice];
      columns += column("reading", start_of(slice), start_of(slice + 1),
                        fmt::format("From {}:{}", format_clock(start_of(slice), axis_.now), tip));
    }
    return columns;
  }

  Html events() const {
    Html marks;
    for (const ChartAxis::Mark& event : axis_.events) {
      const std::string x = percent(x_of(event.at));
      marks += element_with(
          "g", {{"class", event.worrying ? "event critical" : "event"}},
          element("title", format_clock(event.at, axis_.now, Precision::Second) + ": " + event.text) +
              element_with("line", {{"x1", x}, {"x2", x}, {"y2", "100%"}}) +
              element_with("circle", {{"cx", x}, {"r", "4"}}));
    }
    return marks;
  }

  const Chart& chart_;
  const ChartAxis& axis_;
  std::optional<double> highest_;
};

}  // namespace

Html draw_chart(const Chart& chart, const ChartAxis& axis) {
  return ChartDrawing(chart, axis).draw();
}

}  // namespace rdmawatch
