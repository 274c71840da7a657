#pragma once

#include "rdmawatch/model/network_settings.hpp"
#include "rdmawatch/probe/address.hpp"

namespace rdmawatch::probe {

struct Peer {
  IpAddress address;
  std::optional<IpAddress> from{};
  auto operator<=>(const Peer&) const = default;
};

struct Settings {
  static constexpr unsigned most_peers = 64, most_connections = 256;

  bool respond = false;
  bool own_ports = false;
  std::vector<Network> allow;
  std::vector<Peer> peers;
  CmPort port{19881};
  Duration interval = 250ms;
  Duration timeout = 1s;
  unsigned max_connections = 64;

  bool enabled() const { return respond || own_ports || !peers.empty(); }
  bool operator==(const Settings&) const = default;
};

}  // namespace rdmawatch::probe
