#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch::probe {

enum class CmPort : std::uint16_t {};
inline std::string to_string(CmPort port) {
  return std::to_string(static_cast<unsigned>(port));
}

// IPv4 is held as mapped into IPv6.
class IpAddress {
 public:
  static Result<IpAddress> parse(const std::string& text);
  static IpAddress of(const sockaddr& address);

  sockaddr_storage with_port(CmPort port = {}) const;
  bool is_v4() const;
  // Counted in IPv6's bits.
  bool shares_prefix(const IpAddress& other, unsigned bits) const;
  std::string text() const;
  auto operator<=>(const IpAddress&) const = default;

 private:
  std::array<std::uint8_t, 16> bytes_{};
};

struct Network {
  // "10.1.0.0/16", or one address.
  static Result<Network> parse(const std::string& text);
  bool contains(const IpAddress& address) const { return base.shares_prefix(address, bits); }
  std::string text() const;
  bool operator==(const Network&) const = default;

  IpAddress base;
  unsigned bits = 128;
};

// An address as it is, or a name through the system's resolver.
Result<IpAddress> resolve(const std::string& host);
// This machine's, by netdev.
std::multimap<std::string, IpAddress> own_addresses();
// The one that the routing table picks. Nothing is sent.
Result<IpAddress> source_towards(const IpAddress& peer);

}  // namespace rdmawatch::probe
