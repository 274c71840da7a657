// What nodes are asked after discovery.
#include <algorithm>

#include "attributes.hpp"
#include "rdmawatch/fabric/mad/discovery.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::uint32_t keys_per_block = 32, guids_per_block = 8;
// Adapters have 128 P_Keys; a node that claims thousands must not cost thousands of requests.
constexpr std::uint32_t most_key_blocks = 32;

std::uint32_t blocks_for(std::uint32_t entries, std::uint32_t per_block) {
  return (entries + per_block - 1) / per_block;
}

}  // namespace

void read_forwarding_tables(MadClient& client, Subnet& subnet, std::optional<NodeIndex> only) {
  for (const End end : subnet.addressed) {
    SubnetNode& node = subnet[end.node];
    if (!node.top_lid || only.value_or(end.node) != end.node) continue;
    const std::uint32_t size = static_cast<std::uint32_t>(*node.top_lid) + 1;
    node.forwarding.emplace(size);
    const Addressee addressee = client.new_addressee();
    for (std::uint32_t block = 0; block < blocks_for(size, lids_per_block); ++block) {
      client.ask(addressee, smp(subnet.address_of(end).route, Attribute::ForwardingTable, block),
                 [&node, block](const Reply& reply) {
                   if (!reply) node.forwarding.reset();
                   if (!node.forwarding) return;
                   const std::size_t first = std::size_t{block} * lids_per_block;
                   const Bytes ports =
                       reply.data
                           .part(0, std::min<std::size_t>(lids_per_block, node.forwarding->size() - first))
                           .bytes();
                   std::ranges::copy(ports, &(*node.forwarding)[first]);
                 });
    }
  }
  client.run("Reading routes");
}

void read_partitions(MadClient& client, Subnet& subnet) {
  Addressees addressees(client);
  for (const End end : subnet.linked_ends) {
    SubnetPort& port = subnet[end];
    const SubnetNode& node = subnet[end.node];
    const bool guards_host = port.filters_partitions && port.peer && subnet[port.peer->node].is_host();
    const std::uint32_t capacity = !node.is_switch() ? node.partition_capacity
                                   : guards_host     ? node.filter_capacity
                                                     : 0;
    if (!port.active() || capacity == 0) continue;
    port.partitions.emplace();
    const std::uint32_t of_port = node.is_switch() ? static_cast<std::uint32_t>(end.port) << 16 : 0;
    for (std::uint32_t block = 0; block < std::min(blocks_for(capacity, keys_per_block), most_key_blocks);
         ++block) {
      client.ask(
          addressees[subnet.addressed_as(end)],
          smp(subnet.address_of(end).route, Attribute::PartitionTable, of_port | block),
          [&port, count = std::min(keys_per_block, capacity - block * keys_per_block)](const Reply& reply) {
            if (!reply) port.partitions.reset();
            for (unsigned index = 0; port.partitions && index < count; ++index) {
              const PartitionKey key{reply.data.get<std::uint16_t>({16 * index, 16})};
              if (key.partition() != 0) port.partitions->push_back(key);
            }
          });
    }
  }
  client.run("Reading partitions");
}

void read_firmware(MadClient& client, Subnet& subnet) {
  if (!subnet.in_service(subnet.local)) return;
  for (const End end : subnet.addressed) {
    SubnetNode& node = subnet[end.node];
    // What the adapter does not answer itself goes up to the host's programs, and a subnet manager is not
    // worth that risk.
    if (node.vendor != nvidia_vendor || !subnet.in_service(end) || subnet.address_of(end).runs_manager())
      continue;
    client.ask(
        client.new_addressee(),
        {.agent = Agent::Vendor,
         .attribute = Attribute::NvidiaGeneralInfo,
         .lid = subnet.address_of(end).lid},
        [&node](const Reply& reply) {
          if (reply) node.firmware = decode_firmware(reply.data);
        },
        Need::Optional);
  }
  client.run("Reading firmware versions");
}

std::map<End, std::vector<Guid>> read_alias_guids(MadClient& client, const Subnet& subnet) {
  std::map<End, std::vector<Guid>> aliases;
  for (const End end : subnet.addressed) {
    if (!subnet[end.node].is_host() || !subnet.in_service(end)) continue;
    const Address& address = subnet.address_of(end);
    const Addressee addressee = client.new_addressee();
    aliases[end];
    for (std::uint32_t block = 0; block < blocks_for(address.guid_capacity, guids_per_block); ++block) {
      client.ask(addressee, smp(address.route, Attribute::GuidInfo, block),
                 [&aliases, end](const Reply& reply) {
                   if (!reply) aliases.erase(end);
                   for (unsigned index = 0; index < guids_per_block && aliases.contains(end); ++index) {
                     if (const auto guid = reply.data.get<Guid>({64 * index, 64}); guid != Guid{})
                       aliases[end].push_back(guid);
                   }
                 });
    }
  }
  client.run("Reading GIDs");
  return aliases;
}

}  // namespace rdmawatch::fabric
