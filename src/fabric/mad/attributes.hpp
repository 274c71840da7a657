#pragma once

#include "rdmawatch/fabric/mad/client.hpp"
#include "rdmawatch/fabric/mad/managers.hpp"
#include "rdmawatch/fabric/topology/subnet.hpp"

namespace rdmawatch::fabric {

// The layouts of subnet management attributes, some of which the SA's records repeat.

struct NodeInfo {
  NodeKind kind{};
  unsigned ports = 0;
  Guid system_guid{};
  Guid guid{};
  Guid port_guid{};
  unsigned partition_capacity = 0;
  std::uint16_t model = 0;
  PortNumber entry_port{};
  std::uint32_t vendor = 0;
};

// Nothing if it cannot be true.
std::optional<NodeInfo> decode_node_info(Wire data);
void decode_address(Wire port_info, Address& address);
// A switch states its capabilities on port 0 only, so they are passed in.
void decode_link(Wire port_info, const Address& capabilities, SubnetPort& port);
// FDR10 looks like QDR everywhere else.
void decode_nvidia_port_info(Wire data, SubnetPort& port);
std::string decode_firmware(Wire general_info);
std::string decode_board(Wire general_info);
Manager decode_manager(Wire info, Lid lid);

inline constexpr std::uint32_t lids_per_block = 64;  // of a forwarding table

// Why nothing can be asked, if this machine's own port gave no answer.
Error own_port_is_silent(const MadClient& client, bool busy);

inline Query smp(const Route& route, Attribute attribute, std::uint32_t modifier = 0) {
  return {Agent::Subnet, attribute, modifier, route};
}

// One for each node, made on demand.
class Addressees {
 public:
  explicit Addressees(MadClient& client) : client_(client) {}
  Addressee operator[](End end) {
    const auto [place, is_new] = known_.try_emplace(end);
    if (is_new) place->second = client_.new_addressee();
    return place->second;
  }

 private:
  MadClient& client_;
  std::map<End, Addressee> known_;
};

}  // namespace rdmawatch::fabric
