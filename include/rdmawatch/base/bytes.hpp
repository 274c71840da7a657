#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace rdmawatch {

using Bytes = std::span<const std::uint8_t>;

// A big-endian field, counted in bits as InfiniBand's specification does.
struct BitField {
  unsigned offset = 0;
  unsigned width = 0;
};

// A view of bytes from the network. What lies past their end reads as zero.
class Wire {
 public:
  explicit Wire(Bytes bytes = {}) : bytes_(bytes) {}

  template <typename T = unsigned>
  T get(BitField field) const {
    return static_cast<T>(bits(field));
  }
  std::uint8_t byte(std::size_t offset) const { return offset < size() ? bytes_[offset] : 0; }
  Wire part(std::size_t offset, std::size_t length = SIZE_MAX) const;
  // Printable, and ending at the first NUL.
  std::string text() const;
  std::size_t size() const { return bytes_.size(); }
  Bytes bytes() const { return bytes_; }

 private:
  std::uint64_t bits(BitField field) const;

  Bytes bytes_;
};

// For a field of whole bytes that lies within `bytes` and is still zero.
void put_field(std::span<std::uint8_t> bytes, BitField field, std::uint64_t value);

}  // namespace rdmawatch
