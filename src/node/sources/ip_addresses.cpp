// The IP subnets of a RoCE port, and whether anything keeps its traffic off other ports in the same subnet.
#include <arpa/inet.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <bit>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/node/sources/netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

std::optional<unsigned> prefix_length_of(const std::string& netdev, Ipv4Address address) {
  const FileDescriptor handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  netdev.copy(request.ifr_name, sizeof(request.ifr_name) - 1);
  // With an address, the kernel answers for that one of the netdev's several.
  sockaddr_in inet{.sin_family = AF_INET, .sin_addr = {htonl(static_cast<std::uint32_t>(address))}};
  std::memcpy(&request.ifr_addr, &inet, sizeof(inet));
  if (ioctl(handle.get(), SIOCGIFNETMASK, &request) != 0) return std::nullopt;
  std::memcpy(&inet, &request.ifr_netmask, sizeof(inet));
  return std::popcount(inet.sin_addr.s_addr);
}

bool answers_arp_only_for_itself(const std::string& netdev) {
  const auto is_set = [&](const std::string& setting) {
    const std::string folder = "/proc/sys/net/ipv4/conf/";
    return read_number(folder + "all/" + setting).value_or(0) > 0 ||
           read_number(folder + netdev + "/" + setting).value_or(0) > 0;
  };
  return is_set("arp_ignore") && is_set("arp_announce");
}

bool has_routing_rule(const std::string& netdev, Ipv4Address address) {
  netlink::Request request(RTM_GETRULE, true);
  const fib_rule_hdr header{.family = AF_INET};
  request.put_header(&header, sizeof(header));
  bool found = false;
  const Status sent = request.send(NETLINK_ROUTE, [&](netlink::Attributes rule) {
    found |= rule.get<std::uint32_t>(FRA_SRC) == htonl(static_cast<std::uint32_t>(address)) ||
             rule.text(FRA_OIFNAME) == netdev;
  });
  return sent && found;
}

bool is_in_vrf(const SysfsRoot& root, const std::string& netdev) {
  return read_attribute(root.netdev(netdev) + "/master/uevent").value_or("").find("DEVTYPE=vrf") !=
         std::string::npos;
}

}  // namespace

std::vector<PortAddress> read_ip_addresses(const SysfsRoot& root, const std::vector<GidEntry>& gids) {
  std::vector<PortAddress> addresses;
  for (const GidEntry& entry : gids) {
    const auto address = ipv4_of(entry.gid);
    // Each address has a GID for either version of RoCE.
    if (!address || !entry.is_routable() ||
        std::ranges::count(addresses, *address, &PortAddress::address) > 0)
      continue;
    if (const auto length = prefix_length_of(entry.netdev, *address)) {
      addresses.push_back({entry.netdev, *address, *length,
                           answers_arp_only_for_itself(entry.netdev) || is_in_vrf(root, entry.netdev) ||
                               has_routing_rule(entry.netdev, *address)});
    }
  }
  return addresses;
}

}  // namespace rdmawatch
