#include "rdmawatch/fabric/doubts.hpp"

#include <algorithm>

#include "rdmawatch/fabric/mad/administrator.hpp"
#include "rdmawatch/fabric/mad/delivery.hpp"

namespace rdmawatch::fabric {
namespace {

using LinkEnd = std::pair<Lid, PortNumber>;

// A node that is silent on all its cables is asked through one of them.
void doubt_silent_nodes(const SubnetSnapshot& snapshot, std::uint64_t turn, Doubts& doubts) {
  std::map<Guid, std::vector<End>> ways;
  for (const End end : snapshot.subnet.unanswered) {
    const auto record = snapshot.silent_nodes.find(end);
    if (record == snapshot.silent_nodes.end()) {
      doubts.insert(id_of(snapshot.subnet, end));
    } else {
      ways[record->second.guid].push_back(end);
    }
  }
  for (const auto& [guid, ends] : ways) doubts.insert(id_of(snapshot.subnet, ends[turn % ends.size()]));
}

// The performance agent needs no key, so it tells a node that was away from one that refuses ours.
void retry_keys_of_living_nodes(MadClient& client, const SubnetSnapshot& snapshot, const Doubts& doubts) {
  const Subnet& subnet = snapshot.subnet;
  if (!client.keys.management.given() || subnet[subnet.local].is_limited()) return;
  for (const auto& [end, record] : snapshot.silent_nodes) {
    const PortId port = id_of(subnet, end);
    if (!doubts.contains(port) || client.failed_keys.is_final(port)) continue;
    client.ask(
        client.new_addressee(),
        {.agent = Agent::Performance, .attribute = Attribute::ClassPortInfo, .to = {record.lid}},
        [&client, port](const Reply& reply) {
          if (reply) client.failed_keys.allow_once_more(port);
        },
        Need::Optional);
  }
  client.run("Asking silent nodes");
}

}  // namespace

Doubts moved_between(const Subnet& subnet, const std::vector<PortCounters>& before,
                     const std::vector<PortCounters>& after) {
  Doubts doubts;
  for (std::size_t place = 0; place < std::min(before.size(), after.size()); ++place) {
    const PortCounters& then = before[place];
    const PortCounters& now = after[place];
    if (!then.read() || now.busy) continue;
    // Other tools clear error counters at will, but hardly the 64-bit ones.
    const bool restarted =
        now.is_wide(Pma::TransmitData) && now.raw(Pma::TransmitData) < then.raw(Pma::TransmitData);
    const bool dropped =
        now.raw(Pma::LinkDowned) != then.raw(Pma::LinkDowned) && now.raw(Pma::LinkDowned) != 0U;
    if (!now.read() || restarted || dropped) doubts.insert(id_of(subnet, subnet.linked_ends[place]));
  }
  return doubts;
}

Doubts differing_from_administrator(MadClient& client, const SubnetSnapshot& snapshot) {
  const Subnet& subnet = snapshot.subnet;
  const Manager* master = master_among(snapshot.managers);
  if (master == nullptr || !subnet.in_service(subnet.local)) return {};
  // Every cable but one between two adapters has a switch's port.
  std::map<LinkEnd, End> ports;
  for (const End end : subnet.addressed) {
    if (!subnet[end.node].is_switch() || !delivery_to(subnet, end)) continue;
    for (std::uint32_t number = 1; number < subnet[end.node].ports.size(); ++number)
      ports[{subnet.address_of(end).lid, PortNumber{number}}] = {end.node, PortNumber{number}};
  }

  Administrator administrator(client,
                              delivery_to_administrator(subnet.address_of(subnet.local), master->lid));
  auto [links, whole] = administrator.links();
  if (!whole) {
    std::vector<LinkEnd> keys;
    keys.reserve(ports.size());
    for (const auto& [key, end] : ports) keys.push_back(key);
    links = administrator.links_from(keys);
  }
  if (administrator.failure()) return {};
  std::map<LinkEnd, LinkEnd> told;
  for (const LinkRecord& link : links) told[{link.from, link.from_port}] = {link.to, link.to_port};

  Doubts doubts;
  for (const auto& [key, end] : ports) {
    const auto peer = subnet[end].peer;
    const auto link = told.find(key);
    // It tells of no link to a port outside our partitions.
    const bool agrees = link == told.end()
                            ? !peer || !subnet.key_towards(*peer)
                            : peer && link->second == LinkEnd{subnet.address_of(*peer).lid, peer->port};
    if (!agrees) doubts.insert(id_of(subnet, end));
  }
  return doubts;
}

std::optional<Doubts> unsettled_in(MadClient& client, const SubnetSnapshot& snapshot, std::uint64_t turn) {
  const Subnet& subnet = snapshot.subnet;
  Doubts doubts;
  doubt_silent_nodes(snapshot, turn, doubts);
  retry_keys_of_living_nodes(client, snapshot, doubts);
  for (const End end : subnet.unread) doubts.insert(id_of(subnet, end));
  for (const End end : subnet.addressed) {
    const bool lacks_table = subnet[end.node].is_host() && subnet[end].active() && !subnet[end].partitions &&
                             subnet[end.node].partition_capacity > 0;
    if (subnet[end.node].fell_silent || lacks_table) doubts.insert(id_of(subnet, end));
  }
  if (!snapshot.has_master()) {
    // A new master writes its LID into every port.
    doubts.insert(id_of(subnet, subnet.local));
    if (const auto manager = subnet.owner_of(subnet.address_of(subnet.local).manager))
      doubts.insert(id_of(subnet, *manager));
    return doubts;
  }
  for (const End end : subnet.linked_ends) {
    if (!subnet[end].active()) doubts.insert(id_of(subnet, end));
  }
  const bool administrator_agrees = snapshot.administrator_answered && !subnet.levels_unread &&
                                    snapshot.unreached_nodes.empty() &&
                                    snapshot.unknown_to_administrator.empty();
  return doubts.empty() && administrator_agrees ? std::nullopt : std::optional(doubts);
}

}  // namespace rdmawatch::fabric
