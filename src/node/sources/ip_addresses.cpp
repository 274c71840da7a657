// The IP subnets of a RoCE port, and whether anything keeps its traffic off other ports in the same subnet.
#include <arpa/inet.h>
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

std::uint32_t in_network_order(Ipv4Address address) {
  return htonl(static_cast<std::uint32_t>(address));
}

struct LocalAddress {
  Ipv4Address address;
  std::string label;  // the netdev's name, or an alias such as "eth0:1"

  std::string netdev() const { return label.substr(0, label.find(':')); }
};

// getifaddrs() would call every netdev's driver.
std::vector<LocalAddress> list_local_addresses() {
  netlink::Request request(RTM_GETADDR, true);
  const ifaddrmsg header{.ifa_family = AF_INET};
  request.put_header(&header, sizeof(header));
  std::vector<LocalAddress> addresses;
  const Status sent = request.send(NETLINK_ROUTE, [&](netlink::Attributes entry) {
    if (const auto address = entry.get<std::uint32_t>(IFA_LOCAL))
      addresses.push_back({Ipv4Address{ntohl(*address)}, entry.text(IFA_LABEL)});
  });
  if (!sent) addresses.clear();
  return addresses;
}

std::optional<unsigned> prefix_length_of(const LocalAddress& local) {
  const FileDescriptor handle(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  ifreq request{};
  local.label.copy(request.ifr_name, sizeof(request.ifr_name) - 1);
  // With an address, the kernel answers for that one of the netdev's several.
  sockaddr_in inet{.sin_family = AF_INET, .sin_addr = {in_network_order(local.address)}};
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

// Nothing in sysfs marks a VRF, but the members of bonds and bridges have no addresses of their own.
std::optional<std::uint64_t> vrf_of(const SysfsRoot& root, const std::string& netdev) {
  const auto index = read_number(root.netdev(netdev) + "/master/ifindex");
  return index ? std::optional(*index) : std::nullopt;
}

// The netdevs without a VRF count as being in one.
bool is_alone_in_vrf(const SysfsRoot& root, const PortAddress& own, const std::vector<LocalAddress>& locals) {
  return std::ranges::none_of(locals, [&](const LocalAddress& other) {
    return PortAddress{"", other.address, own.prefix_length}.subnet() == own.subnet() &&
           other.netdev() != own.netdev && vrf_of(root, other.netdev()) == vrf_of(root, own.netdev);
  });
}

// From the middle of the subnet, which is neither its own address nor its broadcast address.
Ipv4Address some_peer_of(const PortAddress& own) {
  const auto half = static_cast<std::uint32_t>(std::uint64_t{1} << (32 - own.prefix_length) >> 1U);
  const std::uint32_t middle = static_cast<std::uint32_t>(own.subnet()) + half;
  return Ipv4Address{Ipv4Address{middle} == own.address ? middle - 1 : middle};
}

// The kernel is asked for the route, since a routing rule may lead to an empty table. That sends no packet.
bool has_route_of_its_own(const SysfsRoot& root, const PortAddress& own) {
  const auto index = read_number(root.netdev(own.netdev) + "/ifindex");
  if (!index) return false;
  // Bound to the port itself, the lookup would pass over the other ports in its VRF's table.
  const std::uint64_t bound_to = vrf_of(root, own.netdev).value_or(*index);

  netlink::Request request(RTM_GETROUTE);
  const rtmsg header{
      .rtm_family = AF_INET, .rtm_dst_len = 32, .rtm_src_len = 32, .rtm_flags = RTM_F_LOOKUP_TABLE};
  request.put_header(&header, sizeof(header));
  request.put(RTA_SRC, in_network_order(own.address));
  request.put(RTA_DST, in_network_order(some_peer_of(own)));
  request.put(RTA_OIF, static_cast<std::uint32_t>(bound_to));
  bool found = false;
  const Status sent = request.send(NETLINK_ROUTE, [&](netlink::Attributes route) {
    const std::uint32_t table = route.get<std::uint32_t>(RTA_TABLE).value_or(RT_TABLE_UNSPEC);
    found = route.get<std::uint32_t>(RTA_OIF) == *index && table != RT_TABLE_UNSPEC &&
            table != RT_TABLE_MAIN && table != RT_TABLE_LOCAL;
  });
  return sent && found;
}

}  // namespace

std::vector<PortAddress> read_ip_addresses(const SysfsRoot& root, const std::vector<GidEntry>& gids) {
  std::vector<PortAddress> addresses;
  std::vector<LocalAddress> locals;
  for (const GidEntry& entry : gids) {
    const auto address = ipv4_of(entry.gid);
    // Each address has a GID for either version of RoCE.
    if (!address || !entry.is_routable() ||
        std::ranges::count(addresses, *address, &PortAddress::address) > 0)
      continue;
    if (locals.empty()) locals = list_local_addresses();
    const auto local = std::ranges::find_if(locals, [&](const LocalAddress& candidate) {
      return candidate.address == *address && candidate.netdev() == entry.netdev;
    });
    const auto length = local != locals.end() ? prefix_length_of(*local) : std::nullopt;
    if (!length) continue;
    PortAddress& own = addresses.emplace_back(PortAddress{entry.netdev, *address, *length});
    own.kept_apart = answers_arp_only_for_itself(own.netdev) || is_alone_in_vrf(root, own, locals) ||
                     has_route_of_its_own(root, own);
  }
  return addresses;
}

}  // namespace rdmawatch
