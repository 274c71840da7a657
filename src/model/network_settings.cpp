#include "rdmawatch/model/network_settings.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

std::vector<Priority> Priorities::list() const {
  std::vector<Priority> found;
  for (std::uint8_t number = 0; number < priority_count; ++number) {
    if (has(Priority{number})) found.push_back(Priority{number});
  }
  return found;
}

std::string to_string(Priority priority) {
  return std::to_string(static_cast<unsigned>(priority));
}

std::string to_string(Priorities priorities) {
  std::string text;
  for (const Priority priority : priorities.list()) text += (text.empty() ? "" : ",") + to_string(priority);
  return text.empty() ? "none" : text;
}

std::string_view to_string(Scheduling scheduling) {
  constexpr auto names = std::to_array<std::string_view>({"strict", "cbs", "ets"});
  return scheduling <= Scheduling::Ets ? names.at(static_cast<std::size_t>(scheduling)) : "vendor";
}

std::string_view to_string(AppSelector selector) {
  constexpr auto names =
      std::to_array<std::string_view>({"unknown", "ethertype", "tcp", "udp", "port", "dscp"});
  if (selector == AppSelector::VlanPriority) return "pcp";
  return names.at(selector <= AppSelector::CodePoint ? static_cast<std::size_t>(selector) : 0);
}

std::optional<unsigned> Ets::share_of(Priority priority) const {
  const std::size_t own = classes.at(static_cast<std::size_t>(priority) % priority_count);
  return own < priority_count && algorithms.at(own) == Scheduling::Ets
             ? std::optional<unsigned>(shares.at(own))
             : std::nullopt;
}

std::optional<MtuBytes> rdma_mtu_within(MtuBytes netdev_mtu) {
  for (std::uint32_t bytes = 4096; bytes >= 256; bytes /= 2) {
    if (MtuBytes{bytes + roce_header_bytes} <= netdev_mtu) return MtuBytes{bytes};
  }
  return std::nullopt;
}

bool GidEntry::is_routable() const {
  constexpr std::uint64_t mapped_169_254 = 0xffff'a9fe;
  return !gid.is_link_local() &&
         (gid.prefix != 0 || static_cast<std::uint64_t>(gid.guid) >> 16 != mapped_169_254);
}

std::string to_string(Ipv4Address address) {
  const auto bits = static_cast<std::uint32_t>(address);
  return fmt::format("{}.{}.{}.{}", bits >> 24U, bits >> 16U & 0xffU, bits >> 8U & 0xffU, bits & 0xffU);
}

std::optional<Ipv4Address> ipv4_of(const Gid& gid) {
  const auto low = static_cast<std::uint64_t>(gid.guid);
  if (gid.prefix != 0 || low >> 32U != 0xffff) return std::nullopt;
  return static_cast<Ipv4Address>(low & UINT32_MAX);
}

Ipv4Address PortAddress::subnet() const {
  const std::uint64_t hosts = (std::uint64_t{1} << (32 - std::min(prefix_length, 32U))) - 1;
  return static_cast<Ipv4Address>(static_cast<std::uint32_t>(address) & ~hosts);
}

const GidEntry* PortSettings::job_gid() const {
  if (!gids) return nullptr;
  const auto found = std::ranges::find_if(
      *gids, [](const GidEntry& entry) { return entry.type == roce_v2 && entry.is_routable(); });
  return found == gids->end() ? nullptr : &*found;
}

}  // namespace rdmawatch
