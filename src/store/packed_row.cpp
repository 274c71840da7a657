#include "packed_row.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rdmawatch {
namespace {

constexpr Duration tick = 100ms;
constexpr unsigned grew = 1;
constexpr Duration::rep same_span = 63;
// 512 steps to a doubling keep a peak to within 0.07 %, from 2^-32 to 2^96 a second.
constexpr double steps_per_doubling = 512;
constexpr double lowest_exponent = -32;

void put(std::vector<std::uint8_t>& bytes, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7U) bytes.push_back(static_cast<std::uint8_t>(number | 0x80U));
  bytes.push_back(static_cast<std::uint8_t>(number));
}

std::optional<std::uint64_t> take(const std::uint8_t*& next, const std::uint8_t* end) {
  std::uint64_t number = 0;
  for (unsigned shift = 0; shift < 64 && next != end; shift += 7) {
    number |= std::uint64_t{*next & 0x7fU} << shift;
    if (*next++ < 0x80) return number;
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::uint8_t> pack_row(const Movements& movements) {
  std::vector<std::uint8_t> bytes;
  Duration::rep last_ticks = 0;
  for (const auto& movement : movements) {
    if (!movement) {
      bytes.push_back(0);
      continue;
    }
    const Duration::rep ticks = std::max<Duration::rep>(1, (movement->watched + tick / 2) / tick);
    const Duration::rep difference = ticks - std::exchange(last_ticks, ticks);
    const Duration::rep span_code = std::abs(difference) < same_span ? same_span + difference : 0;
    bytes.push_back(static_cast<std::uint8_t>(1 + (movement->growth > 0 ? grew : 0) + 2 * span_code));
    if (span_code == 0) put(bytes, ticks);
    if (movement->growth == 0) continue;
    put(bytes, movement->growth);
    const auto peak = static_cast<unsigned>(
        std::clamp(std::round((std::log2(movement->peak_per_second) - lowest_exponent) * steps_per_doubling),
                   0.0, 65535.0));
    bytes.push_back(static_cast<std::uint8_t>(peak >> 8U));
    bytes.push_back(static_cast<std::uint8_t>(peak));
  }
  return bytes;
}

Movements unpack_row(std::span<const std::uint8_t> bytes) {
  Movements movements;
  movements.reserve(bytes.size());
  const std::uint8_t* next = bytes.data();
  const std::uint8_t* const end = next + bytes.size();
  Duration watched{};
  while (next != end) {
    const unsigned head = *next++;
    if (head == 0) {
      movements.emplace_back();
      continue;
    }
    if (const Duration::rep span_code = (head - 1) / 2; span_code != 0) {
      watched += (span_code - same_span) * tick;
    } else {
      const auto ticks = take(next, end);
      if (!ticks || *ticks > UINT32_MAX) break;
      watched = static_cast<Duration::rep>(*ticks) * tick;
    }
    Movement movement{.watched = watched};
    if (((head - 1) & grew) != 0) {
      const auto growth = take(next, end);
      if (!growth || end - next < 2) break;
      movement.growth = *growth;
      movement.peak_per_second = std::exp2((next[0] * 256 + next[1]) / steps_per_doubling + lowest_exponent);
      next += 2;
    }
    movements.emplace_back(movement);
  }
  return movements;
}

}  // namespace rdmawatch
