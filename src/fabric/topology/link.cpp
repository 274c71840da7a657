#include "rdmawatch/fabric/topology/link.hpp"

#include <fmt/format.h>

#include <array>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {
namespace {

struct Generation {
  std::string_view name;
  double gigabits;
};

constexpr auto generations = std::to_array<Generation>({{"unknown", 0},
                                                        {"SDR", 2.5},
                                                        {"DDR", 5},
                                                        {"QDR", 10},
                                                        {"FDR10", 10},
                                                        {"FDR", 14},
                                                        {"EDR", 25},
                                                        {"HDR", 50},
                                                        {"NDR", 100},
                                                        {"XDR", 200}});

}  // namespace

BitRate LinkMode::rate() const {
  return BitRate::gigabits(generations.at(static_cast<std::size_t>(speed)).gigabits *
                           static_cast<int>(lanes));
}

std::string_view to_string(Speed speed) {
  return generations.at(static_cast<std::size_t>(speed)).name;
}

std::string to_string(Lanes lanes) {
  return lanes == Lanes::Unknown ? "unknown" : fmt::format("{}X", static_cast<int>(lanes));
}

std::string to_string(LinkMode mode) {
  return fmt::format("{} {}", to_string(mode.lanes), to_string(mode.speed));
}

Result<Speed> parse_speed(std::string_view text) {
  for (std::size_t index = 1; index < generations.size(); ++index) {
    if (lowercase(trim(text)) == lowercase(generations.at(index).name)) return static_cast<Speed>(index);
  }
  return Error{
      fmt::format("'{}' is no speed; they are SDR, DDR, QDR, FDR10, FDR, EDR, HDR, NDR and XDR", text)};
}

Result<Lanes> parse_lanes(std::string_view text) {
  const std::string written = lowercase(trim(text));
  for (const int lanes : {1, 2, 4, 8, 12}) {
    if (written == std::to_string(lanes) || written == std::to_string(lanes) + "x")
      return static_cast<Lanes>(lanes);
  }
  return Error{fmt::format("'{}' is no width; they are 1X, 2X, 4X, 8X and 12X", text)};
}

}  // namespace rdmawatch::fabric
