#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/model/addresses.hpp"

namespace rdmawatch {

inline constexpr unsigned priority_count = 8;
enum class Priority : std::uint8_t {};
enum class Dscp : std::uint8_t {};
enum class MtuBytes : std::uint32_t {};

struct Priorities {
  std::uint8_t bits = 0;

  bool has(Priority priority) const {
    return priority < Priority{priority_count} && (bits >> static_cast<unsigned>(priority) & 1) != 0;
  }
  void add(Priority priority) {
    bits |= static_cast<std::uint8_t>(1U << static_cast<unsigned>(priority) % priority_count);
  }
  bool empty() const { return bits == 0; }
  std::vector<Priority> list() const;
  bool operator==(const Priorities&) const = default;
};

std::string to_string(Priority priority);
// "3,4", or "none".
std::string to_string(Priorities priorities);

enum class Scheduling : std::uint8_t { Strict = 0, CreditBased = 1, Ets = 2, Vendor = 255 };
std::string_view to_string(Scheduling scheduling);

struct Ets {
  std::array<std::uint8_t, priority_count> classes{};  // by priority
  std::array<std::uint8_t, priority_count> shares{};   // by class, in per cent
  std::array<Scheduling, priority_count> algorithms{};

  // Nothing if the priority's class is not scheduled by share.
  std::optional<unsigned> share_of(Priority priority) const;
  bool operator==(const Ets&) const = default;
};

enum class AppSelector : std::uint8_t { EtherType = 1, Tcp, Udp, TcpOrUdp, CodePoint, VlanPriority = 255 };
std::string_view to_string(AppSelector selector);

struct AppEntry {
  AppSelector selector{};
  std::uint16_t protocol = 0;
  Priority priority{};
  auto operator<=>(const AppEntry&) const = default;
};

// What one end of a cable has set, as far as it is known.
struct DcbSide {
  std::optional<Priorities> pfc;
  std::optional<Ets> ets;
  std::optional<Ets> recommended;  // for the other end
  std::optional<bool> willing;     // to take the other end's settings
  std::vector<AppEntry> apps;

  bool known() const { return pfc || ets || recommended || !apps.empty(); }
};

struct Neighbor {
  std::string name;
  std::string port;
  std::string port_description{};
  std::string address{};  // for management
};

struct LldpState {
  std::optional<Neighbor> neighbor;
  std::optional<Duration> dcbx_missing_for;  // since the last TLVs, once their lifetime is over
  std::uint64_t frames = 0;
  std::uint64_t malformed = 0;
};

struct NetdevSettings {
  std::string netdev;
  std::optional<MtuBytes> mtu;
  std::optional<bool> link_pause;
  std::optional<std::uint8_t> dcbx;  // DCB_CAP_DCBX_*
  std::string trust;                 // "dscp" or "pcp"
  DcbSide host;
  DcbSide peer;
  bool peer_from_lldp = false;
  std::optional<std::array<std::uint32_t, priority_count>> buffer_bytes;  // by priority
  std::optional<Priorities> ecn;
  std::optional<LldpState> lldp;  // if we are listening
};

// The largest that RoCE fits into a netdev's MTU, as the kernel works it out.
std::optional<MtuBytes> rdma_mtu_within(MtuBytes netdev_mtu);
inline constexpr std::uint32_t roce_header_bytes = 96;

struct GidEntry {
  unsigned index = 0;
  Gid gid;
  std::string type;  // "IB/RoCE v1" or "RoCE v2"
  std::string netdev;

  // IPv4's own link-local range counts too.
  bool is_routable() const;
};

inline constexpr std::string_view roce_v2 = "RoCE v2";

enum class Ipv4Address : std::uint32_t {};
std::string to_string(Ipv4Address address);
// The address that a RoCE GID stands for.
std::optional<Ipv4Address> ipv4_of(const Gid& gid);

struct PortAddress {
  std::string netdev;
  Ipv4Address address{};
  unsigned prefix_length = 0;
  bool kept_apart = false;  // from other ports in its subnet: by ARP settings, source routing or a VRF

  Ipv4Address subnet() const;
};

struct PortSettings {
  PortNumber port{};
  std::optional<std::vector<GidEntry>> gids;
  std::optional<std::vector<PartitionKey>> pkeys;
  std::vector<NetdevSettings> netdevs;
  std::optional<PartitionKey> first_pkey{};  // at index 0, which may be empty
  std::vector<PortAddress> addresses{};

  // The one that jobs are told to use: the first that is RoCE v2 and routable.
  const GidEntry* job_gid() const;
};

using NetworkSettings = std::vector<PortSettings>;

}  // namespace rdmawatch
