#include "rdmawatch/model/network_settings.hpp"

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

}  // namespace rdmawatch
