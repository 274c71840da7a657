// What nodes are asked after discovery.
#include "rdmawatch/fabric/mad/node_tables.hpp"

#include <algorithm>

#include "attributes.hpp"
#include "rdmawatch/fabric/mad/delivery.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr std::uint32_t keys_per_block = 32, guids_per_block = 8;
// Adapters have 128 P_Keys; a node that claims thousands must not cost thousands of requests.
constexpr std::uint32_t most_key_blocks = 32;

std::uint32_t blocks_for(std::uint32_t entries, std::uint32_t per_block) {
  return (entries + per_block - 1) / per_block;
}

// `table` gets the entries by index, unused ones too, or nothing if a block is missing.
void ask_partitions(MadClient& client, Addressee addressee, const Route& route, PortNumber of_switch,
                    std::uint32_t capacity, std::optional<std::vector<PartitionKey>>& table) {
  table.emplace();
  for (std::uint32_t block = 0; block < std::min(blocks_for(capacity, keys_per_block), most_key_blocks);
       ++block) {
    client.ask(
        addressee, smp(route, Attribute::PartitionTable, static_cast<std::uint32_t>(of_switch) << 16 | block),
        [&table, count = std::min(keys_per_block, capacity - block * keys_per_block)](const Reply& reply) {
          if (!reply) table.reset();
          for (unsigned index = 0; table && index < count; ++index)
            table->push_back({reply.data.get<std::uint16_t>({16 * index, 16})});
        });
  }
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

bool read_own_partitions(MadClient& client, unsigned capacity) {
  std::optional<std::vector<PartitionKey>> table;
  ask_partitions(client, client.new_addressee(), {}, {}, capacity, table);
  client.run("Asking this port");
  return !table || std::exchange(client.own_partitions, *table) != *table;
}

void read_partitions(MadClient& client, Subnet& subnet, std::span<const End> ends) {
  Addressees addressees(client);
  std::vector<End> asked;
  for (const End end : ends) {
    const SubnetNode& node = subnet[end.node];
    const std::uint32_t capacity = subnet[end].address ? node.partition_capacity : node.filter_capacity;
    if (subnet[end].partitions || capacity == 0) continue;
    ask_partitions(client, addressees[subnet.addressed_as(end)], subnet.address_of(end).route,
                   node.is_switch() ? end.port : PortNumber{}, capacity, subnet[end].partitions);
    asked.push_back(end);
  }
  client.run("Reading partitions");
  for (const End end : asked) {
    auto& table = subnet[end].partitions;
    if (!table) continue;
    if (end == subnet.local) client.own_partitions = *table;
    std::erase_if(*table, [](PartitionKey key) { return key.partition() == 0; });
    table->shrink_to_fit();
  }
}

void read_partitions(MadClient& client, Subnet& subnet) {
  std::vector<End> ends;
  std::ranges::copy_if(subnet.linked_ends, std::back_inserter(ends), [&](End end) {
    const SubnetPort& port = subnet[end];
    const bool guards_host = port.filters_partitions && port.peer && subnet[port.peer->node].is_host();
    return port.fresh && port.active() && (!subnet[end.node].is_switch() || guards_host);
  });
  read_partitions(client, subnet, ends);
}

void read_firmware(MadClient& client, Subnet& subnet, std::span<const End> ends) {
  for (const End end : agents_of(subnet, ends)) {
    SubnetNode& node = subnet[end.node];
    // What the adapter does not answer itself goes up to the host's programs, and a subnet manager is not
    // worth that risk.
    const auto to = delivery_to(subnet, end);
    if (!to || !subnet[end].fresh || node.vendor != nvidia_vendor || subnet.may_run_manager(end)) continue;
    client.ask(
        client.new_addressee(), {.agent = Agent::Vendor, .to = *to},
        [&node](const Reply& reply) {
          if (!reply) return;
          node.firmware = decode_firmware(reply.data);
          node.board = decode_board(reply.data);
        },
        Need::Optional);
  }
  client.run("Reading firmware versions");
}

std::map<End, std::vector<Guid>> read_alias_guids(MadClient& client, const Subnet& subnet) {
  std::map<End, std::vector<Guid>> aliases;
  for (const End end : subnet.addressed) {
    if (!subnet[end].fresh || !subnet[end.node].is_host() || !subnet.in_service(end)) continue;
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
