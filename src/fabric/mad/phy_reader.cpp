#include "rdmawatch/fabric/mad/phy_reader.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <utility>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/mad/delivery.hpp"
#include "register_batch.hpp"
#include "register_layouts.hpp"

namespace rdmawatch::fabric {
namespace {

using Kind = Standing::Kind;

// Long enough for the count of bits to show the link's rate.
constexpr Duration before_the_second_look = 2s;

// A link that changed since discovery explains any disagreement.
std::vector<End> still_as_discovered(MadClient& client, const Subnet& subnet,
                                     const std::map<End, std::string>& ports) {
  Addressees addressees(client);
  std::vector<End> unchanged;
  for (const auto& entry : ports) {
    const End end = entry.first;
    client.ask(
        addressees[{end.node}],
        smp(subnet.address_of(end).route, Attribute::PortInfo, static_cast<std::uint32_t>(end.port)),
        [&, end](const Reply& reply) {
          SubnetPort now;
          decode_link(reply.data, subnet.address_of(end), now);
          if (reply && now.linked() == subnet[end].linked() && now.mode.rate() == subnet[end].mode.rate())
            unchanged.push_back(end);
        },
        Need::Keyed);
  }
  client.run("Checking registers");
  return unchanged;
}

// Every port with a cable, and one without: a node that numbers its ports otherwise is likely to confuse
// them.
std::vector<End> ports_to_vet(const Subnet& subnet, NodeIndex node) {
  std::vector<End> ends;
  bool has_empty_port = !subnet[node].is_switch();
  for (std::uint32_t number = 1; number < subnet[node].ports.size(); ++number) {
    const End end{node, PortNumber{number}};
    if (!subnet[end].known) continue;
    if (has_cable(subnet, end) || (!subnet[end].linked() && !std::exchange(has_empty_port, true)))
      ends.push_back(end);
  }
  return ends;
}

}  // namespace

std::vector<End> all_phy_ends(const Subnet& subnet) {
  std::vector<End> ends;
  std::ranges::copy_if(subnet.linked_ends, std::back_inserter(ends),
                       [&](End end) { return has_cable(subnet, end); });
  std::ranges::copy_if(subnet.addressed, std::back_inserter(ends),
                       [&](End end) { return subnet[end.node].is_switch(); });
  return ends;
}

bool PhyReader::is_readable(const Subnet& subnet, End end) const {
  const auto node = nodes_.find(subnet[end.node].guid);
  return node != nodes_.end() && node->second.standing.readable();
}

void PhyReader::greet(MadClient& client, const Subnet& subnet, const std::vector<End>& nodes) {
  const std::set<Lid> shared = subnet.shared_lids();
  for (const End end : nodes) {
    const Guid port_guid = subnet.address_of(end).guid;
    NodeState& state =
        nodes_[subnet[end.node].guid] = {{Kind::OutOfReach}, port_guid, client.keys.vendor.of(port_guid)};
    const auto to = delivery_to(subnet, end);
    if (!to || shared.contains(to->lid)) continue;
    const Addressee addressee = client.new_addressee();
    // Without this bit, a driver may answer for the standard counters with other ones.
    client.ask(addressee, {.agent = Agent::Performance, .attribute = Attribute::ClassPortInfo, .to = *to},
               [&state](const Reply& reply) { state.has_standard_counters = reply.data.get({17, 1}) != 0; });
    // Vendor classes mean other things to other vendors. And what an adapter does not answer itself goes up
    // to the host's programs, so a subnet manager's is asked only once firmware is seen to answer.
    const bool is_nvidia = subnet[end.node].vendor == nvidia_vendor;
    state.standing = {is_nvidia ? Kind::Silent : Kind::NotOffered};
    if (!is_nvidia || (subnet.may_run_manager(end) && !firmware_answers_)) continue;
    client.ask(addressee, {.agent = Agent::Vendor, .to = *to}, [this, &state](const Reply& reply) {
      firmware_answers_ |= static_cast<bool>(reply);
      if (reply.status != ReplyStatus::Silent && !reply.busy)
        state.standing = {offers_registers(reply.data) ? Kind::Readable : Kind::NotOffered};
    });
  }
  client.run("Asking for registers");
}

void PhyReader::vet(MadClient& client, const Subnet& subnet, std::span<const End> ends) {
  std::map<NodeIndex, End> unknown;
  for (const End end : ends) {
    const auto node = nodes_.find(subnet[end.node].guid);
    if (node == nodes_.end() || (node->second.standing.kind == Kind::KeyRefused &&
                                 client.keys.vendor.of(node->second.port_guid) != node->second.key))
      unknown.try_emplace(end.node, end);
  }
  if (unknown.empty()) return;
  std::array<std::vector<End>, 2> others_and_managers;
  for (const auto& [node, end] : unknown)
    others_and_managers.at(subnet.may_run_manager(end) ? 1 : 0).push_back(end);
  for (const std::vector<End>& nodes : others_and_managers) greet(client, subnet, nodes);

  std::vector<End> ports;
  for (const auto& [node, end] : unknown) {
    if (is_readable(subnet, end)) std::ranges::copy(ports_to_vet(subnet, node), std::back_inserter(ports));
  }
  look_at(client, subnet, ports, PhyDepth::LinkState);
}

PhyReader::Disagreements PhyReader::look_once(MadClient& client, const Subnet& subnet,
                                              const std::vector<End>& ends, PhyDepth depth) {
  RegisterBatch batch(client, subnet, on_reply);
  PortPhy only_looked_at;
  for (const End end : ends) {
    const NodeState& node = nodes_.at(subnet[end.node].guid);
    PortPhy* phy = &only_looked_at;
    if (depth != PhyDepth::LinkState) {
      // Others may still hold the reading before.
      auto& kept = ports_[id_of(subnet, end)];
      const auto next = kept ? std::make_shared<PortPhy>(*kept) : std::make_shared<PortPhy>();
      phy = next.get();
      kept = next;
    }
    if (node.standing.readable()) {
      ask_port_phy(
          batch, end, depth,
          {node.has_standard_counters, checks_totals || once_implausible_.contains(subnet[end.node].guid)},
          *phy);
    } else {
      ask_standard_counters(batch, end, *phy);
    }
  }
  client.run(depth == PhyDepth::LinkState ? "Checking registers" : "Reading cables");
  for (const NodeIndex node : batch.answered)
    keys_that_worked_[subnet[node].guid] = nodes_.at(subnet[node].guid).key;
  for (const NodeIndex node : batch.busy) nodes_.at(subnet[node].guid).standing = {Kind::Busy};
  for (const NodeIndex node : batch.silent) {
    NodeState& state = nodes_.at(subnet[node].guid);
    const auto worked = keys_that_worked_.find(subnet[node].guid);
    // It has just answered without a key.
    const bool refuses =
        depth == PhyDepth::LinkState && (worked == keys_that_worked_.end() || worked->second != state.key);
    state.standing = {refuses ? Kind::KeyRefused : Kind::Silent};
  }
  return std::move(batch.disagreements);
}

void PhyReader::look_at(MadClient& client, const Subnet& subnet, const std::vector<End>& ends,
                        PhyDepth depth) {
  const Disagreements first = look_once(client, subnet, ends, depth);
  if (first.empty()) return;
  std::vector<End> again = still_as_discovered(client, subnet, first);
  std::erase_if(again, [&](End end) { return !is_readable(subnet, end); });
  std::ranges::sort(again);
  for (const auto& [end, disagreement] : first) {
    const auto kept = ports_.find(id_of(subnet, end));
    if (kept != ports_.end() && !std::ranges::binary_search(again, end)) ports_.erase(kept);
  }
  if (again.empty()) return;
  client.rest(before_the_second_look);
  const Disagreements second = look_once(client, subnet, again, depth);
  const std::vector<End> unexplained = still_as_discovered(client, subnet, second);
  for (const auto& [end, disagreement] : second) {
    ports_.erase(id_of(subnet, end));
    if (!is_readable(subnet, end) || std::ranges::count(unexplained, end) == 0) continue;
    nodes_.at(subnet[end.node].guid).standing = {Kind::Implausible, disagreement};
    once_implausible_.insert(subnet[end.node].guid);
  }
}

// A cable with its plugs attached has one serial at both ends. Between parallel cables, either side could be
// the confused one, so only those to different nodes count.
std::vector<Guid> PhyReader::compare_serials(const Subnet& subnet, const std::vector<End>& ends) {
  const auto serial_at = [&](End end) {
    const auto read = ports_.find(id_of(subnet, end));
    return read != ports_.end() && read->second->plug ? std::string_view(read->second->plug->module.serial)
                                                      : "";
  };
  std::set<NodeIndex> switches;
  for (const End end : ends) switches.insert({end.node, subnet[end].peer.value_or(end).node});
  std::vector<Guid> confused;
  for (const NodeIndex node : switches) {
    if (!subnet[node].is_switch() || !is_readable(subnet, {node})) continue;
    std::map<std::string_view, End> at_far_ends;
    std::vector<End> differing;
    for (std::uint32_t number = 1; number < subnet[node].ports.size(); ++number) {
      const End end{node, PortNumber{number}};
      const auto peer = subnet[end].peer;
      if (!peer || serial_at(end).empty() || serial_at(*peer).empty() || serial_at(end) == serial_at(*peer))
        continue;
      at_far_ends[serial_at(*peer)] = end;
      differing.push_back(end);
    }
    for (const End end : differing) {
      const auto other = at_far_ends.find(serial_at(end));
      if (other == at_far_ends.end() || subnet[other->second].peer->node == subnet[end].peer->node) continue;
      NodeState& state = nodes_.at(subnet[node].guid);
      state.standing = {Kind::Implausible, fmt::format("port {} gives the serial of the cable in port {}",
                                                       to_string(end.port), to_string(other->second.port))};
      state.confuses_ports = true;
      confused.push_back(subnet[node].guid);
      break;
    }
  }
  return confused;
}

PhyReadings PhyReader::read(MadClient& client, const Subnet& subnet, std::span<const End> ends,
                            PhyDepth depth) {
  vet(client, subnet, ends);
  const auto can_be_asked = [&](End end) {
    const NodeState& node = nodes_.at(subnet[end.node].guid);
    return node.standing.readable() || (node.standing.kind == Kind::NotOffered &&
                                        node.has_standard_counters && depth == PhyDepth::Everything);
  };
  std::vector<End> ports;
  std::ranges::copy_if(ends, std::back_inserter(ports),
                       [&](End end) { return end.port != PortNumber{} && can_be_asked(end); });
  look_at(client, subnet, ports, depth);

  PhyReadings readings{.identity_only = depth != PhyDepth::Everything};
  for (const Guid guid : compare_serials(subnet, ports)) readings.nodes[guid] = nodes_.at(guid).standing;
  RegisterBatch batch(client, subnet, on_reply);
  for (const End end : ends) {
    if (end.port == PortNumber{} && is_readable(subnet, end) && depth == PhyDepth::Everything)
      ask_switch_hardware(batch, end, readings.switches[subnet[end.node].guid]);
  }
  client.run("Reading switches");

  for (const End end : ends) {
    const PortId id = id_of(subnet, end);
    readings.nodes[id.guid] = nodes_.at(id.guid).standing;
    if (!can_be_asked(end)) {
      readings.switches.erase(id.guid);
      ports_.erase(id);
    } else if (end.port != PortNumber{}) {
      const auto kept = ports_.find(id);
      readings.ports[id] = kept != ports_.end() ? kept->second : std::make_shared<PortPhy>();
    }
  }
  return readings;
}

std::map<PortId, std::string> PhyReader::read_drops(MadClient& client, const Subnet& subnet,
                                                    const std::vector<Cable>& cables) {
  std::vector<End> ends;
  for (const Cable& cable : cables) {
    for (const CableEnd* side : {&cable.a, &cable.b}) {
      const auto end = subnet.find(side->id);
      if (end && subnet[*end].known) ends.push_back(*end);
    }
  }
  vet(client, subnet, ends);

  RegisterBatch batch(client, subnet, on_reply);
  std::map<PortId, LinkDown> said;
  std::map<PortId, std::string> statuses;
  for (const End end : ends) {
    if (!is_readable(subnet, end)) continue;
    const PortId id = id_of(subnet, end);
    batch.ask(end, Register::LastLinkDown, [&said, id](Wire page) { said[id] = decode_link_down(page); });
    if (!subnet[end].linked())
      batch.ask(end, Register::LinkStatus,
                [&statuses, id](Wire page) { statuses[id] = decode_link_status(page); });
  }
  client.run("Asking why links dropped");

  std::map<PortId, std::string> reasons;
  for (const Cable& cable : cables) {
    std::vector<std::string> parts;
    const std::string a = unit_name(cable.a.name, cable.a.id.port);
    const std::string b = unit_name(cable.b.name, cable.b.id.port);
    if (said[cable.a.id].happened()) {
      parts.push_back(describe(said[cable.a.id], a, b));
    } else if (said[cable.b.id].happened()) {
      parts.push_back(describe(said[cable.b.id], b, a));
    }
    if (!statuses[cable.a.id].empty()) parts.push_back(a + " now says: " + statuses[cable.a.id]);
    if (!parts.empty()) reasons[cable.a.id] = join(parts, "; ");
  }
  return reasons;
}

void PhyReader::forget_link(PortId port, bool whole_node) {
  ports_.erase(port);
  if (whole_node) nodes_.erase(port.guid);
}

void PhyReader::try_others_again() {
  std::erase_if(nodes_, [](const auto& node) {
    return !node.second.standing.readable() && node.second.standing.kind != Kind::KeyRefused &&
           !node.second.confuses_ports;
  });
}

void PhyReader::forget_all_but(const Subnet& subnet) {
  std::erase_if(nodes_, [&](const auto& node) { return !subnet.by_guid.contains(node.first); });
  std::erase_if(ports_, [&](const auto& port) {
    const auto end = subnet.find(port.first);
    return !end || !subnet[*end].linked();
  });
}

}  // namespace rdmawatch::fabric
