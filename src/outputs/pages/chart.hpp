#pragma once

#include <optional>

#include "html.hpp"

namespace rdmawatch {

// What all charts of one port share.
struct ChartAxis {
  struct Mark {
    WallTime at;
    std::string text;
    bool worrying = false;
  };
  struct Band {
    WallTime since;
    WallTime until;
    std::string text;
  };

  WallTime since;  // the start of the first slice
  WallTime now;
  Duration slice{};
  std::vector<Mark> events{};
  std::vector<Band> jobs{};
};

struct Chart {
  struct Line {
    std::string_view name;
    std::vector<std::optional<double>> values;  // one for each slice
  };

  std::string title;
  std::string (*format)(double);
  std::vector<Line> lines;  // one or two
  double least_top = 0;
  std::vector<std::string> remarks{};  // on each slice
  bool of_faults = false;
};

Html draw_chart(const Chart& chart, const ChartAxis& axis);

}  // namespace rdmawatch
