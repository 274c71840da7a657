#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "rdmawatch/node/history.hpp"

// A history row holds its unit's series by position. For each there is a head byte: 0 if it was not
// read, else 1, plus 1 if it grew, plus twice a span code. The time watched, in tenths of a second, is
// that of the series before plus the code less 63; code 0 says that it follows in full instead. If the
// series grew, the growth follows, and then the peak as a 16-bit logarithm. Numbers are LEB128.
namespace rdmawatch {

using Movements = std::vector<std::optional<Movement>>;

std::vector<std::uint8_t> pack_row(const Movements& movements);
// Stops where the bytes stop making sense.
Movements unpack_row(std::span<const std::uint8_t> bytes);

}  // namespace rdmawatch
