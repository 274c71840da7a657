#include "rdmawatch/fabric/mad/discovery.hpp"

#include <algorithm>

#include "recollection.hpp"

namespace rdmawatch::fabric {
namespace {

// There are no more LIDs than this, so a subnet that goes on is making nodes up.
constexpr std::size_t most_nodes = 49'152;

class Walk {
 public:
  Walk(MadClient& client, Recollection known)
      : client_(client), addressees_(client), known_(std::move(known)) {}

  Subnet run() {
    to_probe_.emplace_back();
    go_on();
    client_.run("Discovering");
    for (const auto& [from, here] : std::exchange(sightings_, {})) judge_sighting(from, here);
    client_.run("Discovering");
    return std::move(subnet_);
  }

  bool own_port_was_busy = false;

 private:
  // Breadth first, so that routes stay short where no reply is waited for.
  void go_on() {
    for (; !to_probe_.empty(); to_probe_.pop_front()) probe(to_probe_.front());
  }

  void probe(std::optional<End> from) {
    const Route route = from ? route_beyond(*from) : Route{.port_guid = client_.own_ports().chosen.guid};
    if (route.ports.size() > Route::most_hops || subnet_.nodes.size() >= most_nodes)
      return subnet_.unanswered.push_back(*from);
    const PortId id = from ? id_of(subnet_, *from) : PortId{};
    if (const auto info = known_.behind(id)) return arrive(from, route, *info);

    const bool keyed = client_.keys.management.given();
    const Secret key = client_.keys.management.of(route.port_guid);
    const bool was_silent = known_.was_unanswered(id);
    if ((was_silent && known_.port(id) != nullptr) || client_.failed_keys.forbids(id, key)) {
      if (from) subnet_.unanswered.push_back(*from);
      return;
    }
    const auto take = [this, from, route, id, key, keyed](const Reply& reply) {
      if (keyed && reply.status == ReplyStatus::Silent) client_.failed_keys.note(id, key);
      if (reply) client_.failed_keys.note_success(id, key);
      if (!from) own_port_was_busy = reply.busy;
      const auto info = reply ? decode_node_info(reply.data) : std::nullopt;
      if (info && (!from || info->entry_port != PortNumber{})) {
        arrive(from, route, *info);
      } else if (from) {
        (reply.busy ? subnet_.unread : subnet_.unanswered).push_back(*from);
      }
      go_on();
    };
    client_.ask(client_.new_addressee(), smp(route, Attribute::NodeInfo), take,
                was_silent ? Need::Optional : Need::Required);
  }

  void arrive(std::optional<End> from, const Route& route, const NodeInfo& info) {
    const auto [known, is_new] =
        subnet_.by_guid.try_emplace(info.guid, static_cast<NodeIndex>(subnet_.nodes.size()));
    const End here{known->second, info.entry_port};
    if (is_new) add_node(info);
    const SubnetNode& node = subnet_[here.node];
    if (node.kind != info.kind || node.ports.size() != info.ports + 1) return unmask(*from, here.node);

    const End addressed = subnet_.addressed_as(here);
    if (!subnet_[addressed].address) {
      subnet_[addressed].address = Address{.guid = info.port_guid, .route = {route.ports, info.port_guid}};
      if (is_new && known_.doubts_node(info.guid)) read_node(addressed);
      node.is_switch() ? explore_switch(here) : visit_port(here, !from);
    }
    if (!from) {
      subnet_.local = addressed;
    } else if (is_new) {
      connect(*from, here);
    } else {
      sightings_.emplace_back(*from, here);
    }
  }

  void add_node(const NodeInfo& info) {
    SubnetNode& node = subnet_.nodes.emplace_back();
    if (const SubnetNode* earlier = known_.node(info.guid)) node = *earlier;
    node.kind = info.kind;
    node.guid = info.guid;
    node.system_guid = info.system_guid;
    node.vendor = info.vendor;
    node.model = info.model;
    node.partition_capacity = info.partition_capacity;
    node.ports.assign(info.ports + 1, {});
  }

  void read_node(End end) {
    ask(end, Attribute::NodeDescription,
        [this, end](Wire data) { subnet_[end.node].description = data.part(0, 64).text(); });
    if (!subnet_[end.node].is_switch()) return;
    ask(end, Attribute::SwitchInfo, [this, end](Wire data) {
      subnet_[end.node].top_lid =
          std::min(data.get<Lid>({48, 16}), Lid{static_cast<std::uint32_t>(first_multicast_lid) - 1});
      subnet_[end.node].filter_capacity = data.get({112, 16});
    });
  }

  void explore_switch(End entry) {
    for (std::uint32_t port = 0; port < subnet_[entry.node].ports.size(); ++port)
      visit_port({entry.node, PortNumber{port}}, port != 0 && PortNumber{port} != entry.port);
  }

  void visit_port(End end, bool look_behind) {
    const SubnetPort* earlier = known_.port(id_of(subnet_, end));
    SubnetPort& port = subnet_[end];
    if (earlier == nullptr || earlier->address.has_value() != port.address.has_value())
      return read_port(end, look_behind);
    const Route route = subnet_.address_of(end).route;
    port = *earlier;
    port.fresh = false;
    port.peer.reset();
    if (port.address) port.address->route = route;
    if (look_behind && port.linked()) to_probe_.emplace_back(end);
  }

  void read_port(End end, bool look_behind) {
    subnet_[end].fresh = true;
    ask(end, Attribute::PortInfo, [this, end, look_behind](Wire data) {
      SubnetPort& port = subnet_[end];
      if (port.address) decode_address(data, *port.address);
      decode_link(data, subnet_.address_of(end), port);
      if (port.physical != PhysicalState::LinkUp || end.port == PortNumber{})
        return client_.failed_keys.forget(id_of(subnet_, end));
      if (port.mode.speed == Speed::Qdr && subnet_[end.node].vendor == nvidia_vendor)
        ask(
            end, Attribute::NvidiaPortInfo,
            [this, end](Wire more) { decode_nvidia_port_info(more, subnet_[end]); }, Need::Optional);
      if (look_behind) to_probe_.emplace_back(end);
      go_on();
    });
  }

  // A known GUID behind another port is the same node, unless the cable cannot be where it seems.
  void judge_sighting(End from, End here) {
    if (subnet_[from].peer == here) return;
    if (from == here || subnet_[here].peer) return unmask(from, here.node);
    // The node was entered by this port, and its own word outranks that of a node with a borrowed GUID.
    if (subnet_[from].peer) return unmask(*subnet_[from].peer, from.node);
    const auto earlier = known_.behind(id_of(subnet_, from));
    if (earlier || (from.node != here.node && subnet_[here].linked())) return connect(from, here);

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

  Route route_beyond(End end) const {
    const Address& address = subnet_.address_of(end);
    return {address.route.through(end.port).ports, client_.keys.behind({address.guid, end.port})};
  }

  template <typename Take>
  void ask(End end, Attribute attribute, Take take, Need need = Need::Required) {
    const bool of_port = attribute == Attribute::PortInfo || attribute == Attribute::NvidiaPortInfo;
    client_.ask(
        addressees_[subnet_.addressed_as(end)],
        smp(subnet_.address_of(end).route, attribute, of_port ? static_cast<std::uint32_t>(end.port) : 0),
        [this, end, take, need](const Reply& reply) {
          if (reply) return take(reply.data);
          // The other halves of a split port do not exist.
          if (need == Need::Optional || reply.no_such_port) return;
          if (reply.status == ReplyStatus::Silent) {
            subnet_[end.node].fell_silent = true;
          } else {
            subnet_.unread.push_back(end);
          }
        },
        need);
  }

  MadClient& client_;
  Addressees addressees_;
  Recollection known_;
  Subnet subnet_;
  std::deque<std::optional<End>> to_probe_;     // nothing stands for this machine
  std::vector<std::pair<End, End>> sightings_;  // of nodes that were known already
};

Vantage vantage_of(const OwnPorts& own, const Subnet& subnet) {
  Vantage vantage{.port = own.chosen, .elsewhere = own.others};
  vantage.port.manager = subnet.address_of(subnet.local).manager;
  if (const auto manager = subnet.owner_of(vantage.port.manager))
    vantage.manager_name = subnet.name_of(*manager);
  std::erase_if(*vantage.elsewhere, [&](const OwnPort& other) {
    return std::ranges::any_of(subnet.addressed,
                               [&](End end) { return subnet.address_of(end).guid == other.guid; });
  });
  return vantage;
}

}  // namespace

Result<Subnet> rediscover(MadClient& client, const NameMap& names, const Subnet& earlier, Doubts doubts) {
  Walk walk(client, {earlier, std::move(doubts)});
  Subnet subnet = walk.run();
  if (client.failure() || subnet.nodes.empty()) return own_port_is_silent(client, walk.own_port_was_busy);
  for (SubnetNode& node : subnet.nodes) {
    const auto named = names.find(node.guid);
    node.name = named != names.end()       ? named->second
                : node.description.empty() ? to_string(node.guid)
                                           : node.description;
  }
  put_in_order(subnet);
  subnet.vantage = vantage_of(client.own_ports(), subnet);
  return subnet;
}

Result<Subnet> discover(MadClient& client, const NameMap& names) {
  return rediscover(client, names, {}, {});
}

}  // namespace rdmawatch::fabric
