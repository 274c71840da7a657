#include "rdmawatch/model/addresses.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <array>

#include "rdmawatch/base/bytes.hpp"

namespace rdmawatch {

std::string to_string(const Gid& gid) {
  std::array<std::uint8_t, 16> bytes{};
  put_field(bytes, {0, 64}, gid.prefix);
  put_field(bytes, {64, 64}, static_cast<std::uint64_t>(gid.guid));
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, bytes.data(), text.data(), text.size());
}

std::optional<Gid> parse_gid(const std::string& text) {
  std::array<std::uint8_t, 16> bytes{};
  if (inet_pton(AF_INET6, text.c_str(), bytes.data()) != 1) return std::nullopt;
  return Gid{Wire(bytes).get<std::uint64_t>({0, 64}), Wire(bytes).get<Guid>({64, 64})};
}

std::string to_string(PartitionKey key) {
  return fmt::format("{:#06x}", key.bits);
}

}  // namespace rdmawatch
