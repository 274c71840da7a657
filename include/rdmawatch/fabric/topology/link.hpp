#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "rdmawatch/base/result.hpp"
#include "rdmawatch/base/units.hpp"

namespace rdmawatch::fabric {

// In order of what a lane carries.
enum class Speed : std::uint8_t { Unknown, Sdr, Ddr, Qdr, Fdr10, Fdr, Edr, Hdr, Ndr, Xdr };
enum class Lanes : std::uint8_t { Unknown = 0 };

struct LinkMode {
  Lanes lanes{};
  Speed speed{};

  bool known() const { return lanes != Lanes::Unknown && speed != Speed::Unknown; }
  // As the kernel counts it: 200 Gb/s for 4X HDR.
  BitRate rate() const;
  bool operator==(const LinkMode&) const = default;
};

// "HDR" and "4X", or "unknown".
std::string_view to_string(Speed speed);
std::string to_string(Lanes lanes);
// "4X HDR"
std::string to_string(LinkMode mode);
Result<Speed> parse_speed(std::string_view text);
Result<Lanes> parse_lanes(std::string_view text);

}  // namespace rdmawatch::fabric
