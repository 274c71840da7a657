#include "rdmawatch/fabric/mad/discovery.hpp"

#include <algorithm>
#include <numeric>

#include "attributes.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::fabric {
namespace {

// There are no more LIDs than this, so a subnet that goes on is making nodes up.
constexpr std::size_t most_nodes = 49'152;

class Walk {
 public:
  explicit Walk(MadClient& client) : client_(client), addressees_(client) {}

  Subnet run() {
    probe(std::nullopt, {});
    client_.run("Discovering");
    for (const auto& [from, here] : std::exchange(sightings_, {})) judge_sighting(from, here);
    client_.run("Discovering");
    return std::move(subnet_);
  }

 private:
  void probe(std::optional<End> from, const Route& route) {
    if (route.ports.size() > Route::most_hops || subnet_.nodes.size() >= most_nodes)
      return subnet_.unanswered.push_back(*from);
    client_.ask(client_.new_addressee(), smp(route, Attribute::NodeInfo),
                [this, from, route](const Reply& reply) {
                  const auto info = reply ? decode_node_info(reply.data) : std::nullopt;
                  if (info && (!from || info->entry_port != PortNumber{})) return arrive(from, route, *info);
                  if (from) subnet_.unanswered.push_back(*from);
                });
  }

  void arrive(std::optional<End> from, const Route& route, const NodeInfo& info) {
    const auto [known, is_new] =
        subnet_.by_guid.try_emplace(info.guid, static_cast<NodeIndex>(subnet_.nodes.size()));
    const End here{known->second, info.entry_port};
    if (is_new) {
      subnet_.nodes.push_back(
          {info.kind, info.guid, info.system_guid, info.vendor, info.model, info.partition_capacity});
      subnet_.nodes.back().ports.resize(info.ports + 1);
    }
    const SubnetNode& node = subnet_[here.node];
    if (node.kind != info.kind || node.ports.size() != info.ports + 1) return unmask(*from, here.node);

    const End addressed = subnet_.addressed_as(here);
    if (!subnet_[addressed].address) {
      subnet_[addressed].address = Address{.guid = info.port_guid, .route = route};
      if (is_new)
        ask(addressed, Attribute::NodeDescription,
            [this, here](Wire data) { subnet_[here.node].description = data.part(0, 64).text(); });
      node.is_switch() ? explore_switch(here) : read_port(here, !from);
    }
    if (!from) {
      subnet_.local = addressed;
    } else if (is_new) {
      connect(*from, here);
    } else {
      sightings_.emplace_back(*from, here);
    }
  }

  void explore_switch(End entry) {
    ask({entry.node}, Attribute::SwitchInfo, [this, entry](Wire data) {
      subnet_[entry.node].top_lid =
          std::min(data.get<Lid>({48, 16}), Lid{static_cast<std::uint32_t>(first_multicast_lid) - 1});
      subnet_[entry.node].filter_capacity = data.get({112, 16});
    });
    for (std::uint32_t port = 0; port < subnet_[entry.node].ports.size(); ++port)
      read_port({entry.node, PortNumber{port}}, port != 0 && PortNumber{port} != entry.port);
  }

  void read_port(End end, bool go_on) {
    ask(end, Attribute::PortInfo, [this, end, go_on](Wire data) {
      SubnetPort& port = subnet_[end];
      if (port.address) decode_address(data, *port.address);
      decode_link(data, subnet_.address_of(end), port);
      if (port.physical != PhysicalState::LinkUp || end.port == PortNumber{}) return;
      if (port.mode.speed == Speed::Qdr && subnet_[end.node].vendor == nvidia_vendor)
        ask(
            end, Attribute::NvidiaPortInfo,
            [this, end](Wire more) { decode_nvidia_port_info(more, subnet_[end]); }, Need::Optional);
      if (go_on) probe(end, route_beyond(end));
    });
  }

  // A known GUID behind another port is the same node, unless the cable cannot be where it seems.
  void judge_sighting(End from, End here) {
    if (subnet_[from].peer == here) return;
    if (from == here || subnet_[here].peer) return unmask(from, here.node);
    // The node was entered by this port, and its own word outranks that of a node with a borrowed GUID.
    if (subnet_[from].peer) return unmask(*subnet_[from].peer, from.node);
    if (from.node != here.node && subnet_[here].linked()) return connect(from, here);

    // A loop-back cable, a link that came up meanwhile, or a twin: only the last has another LID.
    const End addressed = subnet_.addressed_as(here);
    client_.ask(client_.new_addressee(),
                smp(route_beyond(from), Attribute::PortInfo, static_cast<std::uint32_t>(addressed.port)),
                [this, from, here](const Reply& reply) {
                  if (!reply) return subnet_.unanswered.push_back(from);
                  Address seen;
                  decode_address(reply.data, seen);
                  if (seen.lid != subnet_.address_of(here).lid) return unmask(from, here.node);
                  if (subnet_[from].peer || subnet_[here].peer) return;
                  connect(from, here);
                  read_port(here, false);
                });
  }

  void unmask(End behind, NodeIndex of) {
    const std::size_t place = subnet_.duplicates.size();
    subnet_.duplicates.push_back({of, behind});
    client_.ask(client_.new_addressee(), smp(route_beyond(behind), Attribute::NodeDescription),
                [this, place](const Reply& reply) {
                  subnet_.duplicates[place].description = reply.data.part(0, 64).text();
                });
  }

  void connect(End one, End other) {
    subnet_[one].peer = other;
    subnet_[other].peer = one;
  }

  Route route_beyond(End end) const { return subnet_.address_of(end).route.through(end.port); }

  template <typename Take>
  void ask(End end, Attribute attribute, Take take, Need need = Need::Required) {
    const bool of_port = attribute == Attribute::PortInfo || attribute == Attribute::NvidiaPortInfo;
    client_.ask(
        addressees_[subnet_.addressed_as(end)],
        smp(subnet_.address_of(end).route, attribute, of_port ? static_cast<std::uint32_t>(end.port) : 0),
        [this, end, take, need](const Reply& reply) {
          if (reply) take(reply.data);
          // The other halves of a split port may refuse to be asked.
          if (reply.status == ReplyStatus::Silent && need == Need::Required)
            subnet_[end.node].fell_silent = true;
        },
        need);
  }

  MadClient& client_;
  Addressees addressees_;
  Subnet subnet_;
  std::vector<std::pair<End, End>> sightings_;  // of nodes that were known already
};

// Replies come in any order, and reports must not.
void put_in_order(Subnet& subnet) {
  std::vector<std::uint32_t> order(subnet.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](std::uint32_t left_index, std::uint32_t right_index) {
    const SubnetNode& left = subnet.nodes[left_index];
    const SubnetNode& right = subnet.nodes[right_index];
    if (left.is_switch() != right.is_switch()) return left.is_switch();
    return left.name != right.name ? natural_less(left.name, right.name) : left.guid < right.guid;
  });
  std::vector<NodeIndex> new_index(order.size());
  std::vector<SubnetNode> nodes;
  nodes.reserve(order.size());
  for (const std::uint32_t old : order) {
    new_index[old] = static_cast<NodeIndex>(nodes.size());
    nodes.push_back(std::move(subnet.nodes[old]));
  }
  subnet.nodes = std::move(nodes);

  const auto renumber = [&](NodeIndex& index) { index = new_index[static_cast<std::size_t>(index)]; };
  renumber(subnet.local.node);
  for (auto& [guid, index] : subnet.by_guid) renumber(index);
  for (End& end : subnet.unanswered) renumber(end.node);
  for (DuplicateNode& impostor : subnet.duplicates) {
    renumber(impostor.of);
    renumber(impostor.behind.node);
  }
  for (std::uint32_t index = 0; index < subnet.nodes.size(); ++index) {
    for (std::uint32_t number = 0; SubnetPort & port : subnet.nodes[index].ports) {
      const End end{NodeIndex{index}, PortNumber{number++}};
      if (port.peer) renumber(port.peer->node);
      if (port.address) subnet.addressed.push_back(end);
      if (port.linked() && end.port != PortNumber{}) subnet.linked_ends.push_back(end);
    }
  }
  // A probe may have been lost on a cable that was then seen from its other end.
  std::erase_if(subnet.unanswered, [&](End end) { return subnet[end].peer.has_value(); });
  std::ranges::sort(subnet.unanswered);
  std::ranges::sort(subnet.duplicates, {}, &DuplicateNode::behind);
}

}  // namespace

Result<Subnet> discover(MadClient& client, const NameMap& names) {
  Subnet subnet = Walk(client).run();
  if (client.failure()) return *client.failure();
  if (subnet.nodes.empty()) return Error{own_port_is_silent};
  for (SubnetNode& node : subnet.nodes) {
    const auto named = names.find(node.guid);
    node.name = named != names.end()       ? named->second
                : node.description.empty() ? to_string(node.guid)
                                           : node.description;
  }
  put_in_order(subnet);
  return subnet;
}

}  // namespace rdmawatch::fabric
