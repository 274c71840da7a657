#pragma once

#include "rdmawatch/model/network_settings.hpp"
#include "rdmawatch/node/sources/netlink.hpp"

namespace rdmawatch {

// Fills in what dcbnl says of `settings.netdev`. A driver without DCB is no failure. It waits for the
// kernel's network lock.
Status read_dcb(NetdevSettings& settings, std::string_view driver_family);
void decode_dcb(const netlink::Attributes& reply, std::string_view driver_family, NetdevSettings& settings);

}  // namespace rdmawatch
