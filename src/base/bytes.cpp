#include "rdmawatch/base/bytes.hpp"

#include <algorithm>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

std::uint64_t Wire::bits(BitField field) const {
  const unsigned end = field.offset + field.width;
  std::uint64_t value = 0;
  for (std::size_t at = field.offset / 8; at < (end + 7) / 8; ++at) value = value << 8 | byte(at);
  return (value >> (7 - (end + 7) % 8)) & (UINT64_MAX >> (64 - field.width));
}

Wire Wire::part(std::size_t offset, std::size_t length) const {
  offset = std::min(offset, size());
  return Wire(bytes_.subspan(offset, std::min(length, size() - offset)));
}

std::string Wire::text() const {
  return printable(trim(std::string(bytes_.begin(), std::ranges::find(bytes_, 0))));
}

void put_field(std::span<std::uint8_t> bytes, BitField field, std::uint64_t value) {
  for (unsigned left = field.width; left > 0; left -= 8, value >>= 8)
    bytes[(field.offset + left) / 8 - 1] = static_cast<std::uint8_t>(value);
}

}  // namespace rdmawatch
