#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

struct Gid {
  static constexpr std::uint64_t link_local_prefix = 0xfe80'0000'0000'0000;

  std::uint64_t prefix = 0;
  Guid guid{};

  bool is_link_local() const { return prefix >> 54 == link_local_prefix >> 54; }
  auto operator<=>(const Gid&) const = default;
};

// In the notation of IPv6.
std::string to_string(const Gid& gid);
std::optional<Gid> parse_gid(const std::string& text);

// An entry of a P_Key table. Two ports can talk if they share a partition and one is a full member.
struct PartitionKey {
  std::uint16_t bits = 0;

  std::uint16_t partition() const { return bits & 0x7fff; }
  bool is_full() const { return (bits & 0x8000) != 0; }
  bool reaches(PartitionKey other) const {
    return partition() == other.partition() && (is_full() || other.is_full());
  }
  auto operator<=>(const PartitionKey&) const = default;
};

// "0x8001"
std::string to_string(PartitionKey key);

}  // namespace rdmawatch
