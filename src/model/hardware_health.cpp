#include "rdmawatch/model/hardware_health.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch {

BitRate PcieLink::capacity() const {
  const double encoding = gigatransfers < 8 ? 8.0 / 10 : gigatransfers < 64 ? 128.0 / 130 : 242.0 / 256;
  return BitRate::gigabits(gigatransfers * lanes * encoding);
}

std::string to_string(PcieLink link) {
  return fmt::format("{:g} GT/s x{}", link.gigatransfers, link.lanes);
}

bool is_fatal(const HealthReporter& reporter, std::string_view family) {
  return reporter.name == "fw_fatal" || (reporter.name == "fw" && family != "mlx5");
}

std::optional<PcieLink> PcieLinks::attainable() const {
  if (!card || !slot) return std::nullopt;
  return PcieLink{std::min(card->gigatransfers, slot->gigatransfers), std::min(card->lanes, slot->lanes)};
}

}  // namespace rdmawatch
