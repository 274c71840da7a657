#include "attributes.hpp"

#include <fmt/format.h>

namespace rdmawatch::fabric {
namespace {

// By bit, from the lowest.
constexpr std::array lanes_by_bit{Lanes{1}, Lanes{4}, Lanes{8}, Lanes{12}, Lanes{2}};
constexpr std::array speeds_by_bit{Speed::Sdr, Speed::Ddr, Speed::Qdr};
constexpr std::array extended_speeds_by_bit{Speed::Fdr, Speed::Edr, Speed::Hdr, Speed::Ndr};
constexpr std::array further_speeds_by_bit{Speed::Xdr};

template <typename T, std::size_t Size>
T one_of(unsigned mask, const std::array<T, Size>& by_bit) {
  for (std::size_t bit = 0; bit < Size; ++bit) {
    if (mask == 1U << bit) return by_bit.at(bit);
  }
  return T::Unknown;
}

template <typename T, std::size_t Size>
std::bitset<16> all_of_mask(unsigned mask, const std::array<T, Size>& by_bit) {
  std::bitset<16> found;
  for (std::size_t bit = 0; bit < Size; ++bit)
    found.set(static_cast<std::size_t>(by_bit.at(bit)), (mask >> bit & 1) != 0);
  return found;
}

}  // namespace

std::optional<NodeInfo> decode_node_info(Wire data) {
  const NodeInfo info{data.get<NodeKind>({16, 8}),
                      data.get({24, 8}),
                      data.get<Guid>({32, 64}),
                      data.get<Guid>({96, 64}),
                      data.get<Guid>({160, 64}),
                      data.get({224, 16}),
                      data.get<std::uint16_t>({240, 16}),
                      data.get<PortNumber>({288, 8}),
                      data.get({296, 24})};
  const auto entry = static_cast<unsigned>(info.entry_port);
  if (info.kind < NodeKind::Adapter || info.kind > NodeKind::Router || entry > info.ports ||
      (entry == 0 && info.kind != NodeKind::Switch))
    return std::nullopt;
  return info;
}

void decode_address(Wire port_info, Address& address) {
  address.prefix = port_info.get<std::uint64_t>({64, 64});
  address.lid = port_info.get<Lid>({128, 16});
  address.manager = port_info.get<Lid>({144, 16});
  address.capabilities = port_info.get({160, 32});
  address.lmc = port_info.get({277, 3});
  address.manager_level = port_info.get<ServiceLevel>({292, 4});
  address.guid_capacity = port_info.get({400, 8});
  address.more_capabilities =
      (address.capabilities & 0x8000) != 0 ? port_info.get<std::uint16_t>({480, 16}) : 0;
}

void decode_link(Wire port_info, const Address& capabilities, SubnetPort& port) {
  port.known = true;
  port.state = port_info.get<LogicalState>({260, 4});
  port.physical = port_info.get<PhysicalState>({264, 4});
  port.filters_partitions = port_info.get({348, 2}) != 0;
  port.mode = {one_of(port_info.get({248, 8}), lanes_by_bit), one_of(port_info.get({280, 4}), speeds_by_bit)};
  port.enabled_lanes = all_of_mask(port_info.get({232, 8}), lanes_by_bit);
  port.enabled_speeds = all_of_mask(port_info.get({284, 4}), speeds_by_bit);
  port.supported_lanes = all_of_mask(port_info.get({240, 8}), lanes_by_bit);
  port.supported_speeds = all_of_mask(port_info.get({256, 4}), speeds_by_bit);
  if ((capabilities.capabilities & 0x4000) != 0) {
    port.supported_speeds |= all_of_mask(port_info.get({500, 4}), extended_speeds_by_bit);
    if (const unsigned active = port_info.get({496, 4}); active != 0)
      port.mode.speed = one_of(active, extended_speeds_by_bit);
    // 30 means "none".
    if (const unsigned enabled = port_info.get({507, 5}); enabled != 30)
      port.enabled_speeds |= all_of_mask(enabled & port_info.get({500, 4}), extended_speeds_by_bit);
  }
  if ((capabilities.more_capabilities & 0x0800) == 0) return;
  if (const unsigned active = port_info.get({449, 2}); active != 0)
    port.mode.speed = one_of(active, further_speeds_by_bit);
  const unsigned supported = port_info.get({451, 2});
  port.supported_speeds |= all_of_mask(supported, further_speeds_by_bit);
  port.enabled_speeds |= all_of_mask(supported & port_info.get({453, 3}), further_speeds_by_bit);
}

void decode_nvidia_port_info(Wire data, SubnetPort& port) {
  if (data.get({127, 1}) != 0) port.mode.speed = Speed::Fdr10;
}

std::string decode_firmware(Wire general_info) {
  // Newer chips have room for numbers above 255.
  const Wire wide = general_info.part(76, 12);
  if (wide.get({0, 32}) != 0)
    return fmt::format("{}.{}.{}", wide.get({0, 32}), wide.get({32, 32}), wide.get({64, 32}));
  const Wire narrow = general_info.part(41, 3);
  return narrow.byte(0) == 0 ? "" : fmt::format("{}.{}.{}", narrow.byte(0), narrow.byte(1), narrow.byte(2));
}

std::string decode_board(Wire general_info) {
  return general_info.part(56, 16).text();
}

Error own_port_is_silent(const MadClient& client, bool busy) {
  if (busy)
    return {fmt::format("this machine's own port {} is too busy to answer; try again",
                        client.own_ports().chosen.name)};
  return client.failure().value_or(Error{fmt::format(
      "this machine's own port {} does not answer; {}", client.own_ports().chosen.name,
      client.keys.management.given() ? "a wrong M_Key looks like this, so check the file of --m-key-file"
                                     : "if the subnet has an M_Key, pass --m-key-file")});
}

Manager decode_manager(Wire info, Lid lid) {
  return {lid, info.get<Guid>({0, 64}), info.get({160, 4}), info.get<ManagerState>({164, 4}),
          info.get({128, 32})};
}

}  // namespace rdmawatch::fabric
