#pragma once

#include <string>

#include "rdmawatch/model/reading.hpp"
#include "rdmawatch/node/sources/module_memory.hpp"
#include "rdmawatch/node/sources/netlink.hpp"

namespace rdmawatch {

// The kernel's generic netlink family "ethtool".
class EthtoolNetlink {
 public:
  static Result<EthtoolNetlink> open();

  // These add what the driver reports to `link` and `counters`.
  Status read_fec(NetdevLink& link, std::vector<RawCounter>& counters) const;
  Status read_link_state(NetdevLink& link, std::vector<RawCounter>& counters) const;
  // Needs CAP_NET_ADMIN.
  Result<std::vector<std::uint8_t>> read_module(const std::string& netdev, ModuleRange range) const;

 private:
  explicit EthtoolNetlink(std::uint16_t family) : family_(family) {}

  std::uint16_t family_;
};

void decode_fec(netlink::Attributes reply, NetdevLink& link, std::vector<RawCounter>& counters);
void decode_link_state(netlink::Attributes reply, NetdevLink& link, std::vector<RawCounter>& counters);

}  // namespace rdmawatch
