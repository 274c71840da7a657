#include "rdmawatch/fabric/topology/routing.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

// Which egress ports wait for which, with a flow that makes each do so.
class Dependencies {
 public:
  explicit Dependencies(const Subnet& subnet) : subnet_(subnet) {
    for (const SubnetNode& node : subnet.nodes)
      channels_.emplace_back(node.is_switch() ? node.ports.size() : 0);
  }

  void add(End egress, PortNumber next, std::pair<Lid, Lid> flow) {
    Channel& channel = at(egress);
    if (channel.seen[static_cast<std::size_t>(next)]) return;
    channel.seen.set(static_cast<std::size_t>(next));
    channel.waits.push_back({{subnet_[egress].peer->node, next}, flow});
  }

  std::optional<CreditLoop> find_cycle() {
    for (const End start : subnet_.linked_ends) {
      if (!subnet_[start.node].is_switch()) break;
      std::vector<End> path{start};
      while (!path.empty()) {
        Channel& channel = at(path.back());
        channel.on_path = channel.tried < channel.waits.size();
        if (!channel.on_path) {
          path.pop_back();
          continue;
        }
        const End next = channel.waits[channel.tried++].next;
        if (at(next).on_path) return cycle_of({std::ranges::find(path, next), path.end()});
        path.push_back(next);
      }
    }
    return std::nullopt;
  }

 private:
  struct Wait {
    End next;
    std::pair<Lid, Lid> flow;
  };
  struct Channel {
    std::bitset<256> seen;
    std::vector<Wait> waits;
    std::size_t tried = 0;
    bool on_path = false;
  };

  Channel& at(End egress) {
    return channels_[static_cast<std::size_t>(egress.node)][static_cast<std::size_t>(egress.port)];
  }

  CreditLoop cycle_of(std::vector<End> ports) {
    CreditLoop loop{std::move(ports)};
    for (const End egress : loop.egress_ports)
      loop.flows.push_back(at(egress).waits[at(egress).tried - 1].flow);
    return loop;
  }

  const Subnet& subnet_;
  std::vector<std::vector<Channel>> channels_;
};

class RouteFollower {
 public:
  explicit RouteFollower(const Subnet& subnet)
      : subnet_(subnet), dependencies_(subnet), visits_(subnet.nodes.size()) {}

  // Routes to one LID form a tree, so a walk ends where it meets an earlier one.
  void walk(NodeIndex start, Lid source, Lid lid, End destination) {
    path_.clear();
    for (NodeIndex at = start;;) {
      const auto& table = subnet_[at].forwarding;
      if (!table) return;
      const auto entry = static_cast<std::size_t>(lid);
      const End egress{at, entry < table->size() ? PortNumber{(*table)[entry]} : no_route};
      const Hop hop = judge_hop(subnet_, egress, destination);
      if (hop == Hop::GoesOn && !path_.empty()) waits_.push_back({path_.back(), egress.port, source});

      if (std::exchange(visits_[static_cast<std::size_t>(at)], lid) == lid) {
        const auto again = std::ranges::find(path_, egress);
        if (again != path_.end())
          blame(std::ranges::min(std::span(again, path_.end())).node, lid, destination, {again, path_.end()});
        return;
      }
      if (hop == Hop::Lost) blame(at, lid, destination, {});
      if (hop != Hop::GoesOn) return;
      path_.push_back(egress);
      at = subnet_[egress].peer->node;
    }
  }

  // A forwarding loop is a cycle of waits too, but one cause gives one finding.
  void finish_lid(Lid lid) {
    for (const auto& [egress, next, source] : waits_) {
      if (looping_ != lid) dependencies_.add(egress, next, {source, lid});
    }
    waits_.clear();
  }

  Routing result() {
    Routing routing{.credit_loop = dependencies_.find_cycle()};
    for (auto& [key, fault] : faults_) routing.faults.push_back(std::move(fault));
    return routing;
  }

 private:
  void blame(NodeIndex at, Lid lid, End destination, const std::vector<End>& loop) {
    if (!loop.empty()) looping_ = lid;
    faults_.try_emplace({at, !loop.empty()}, RoutingFault{at, {}, loop})
        .first->second.destinations.emplace_back(lid, destination);
  }

  const Subnet& subnet_;
  Dependencies dependencies_;
  std::vector<Lid> visits_;  // the last LID that was followed through each switch
  std::vector<End> path_;
  std::vector<std::tuple<End, PortNumber, Lid>> waits_;
  Lid looping_{};
  std::map<std::pair<NodeIndex, bool>, RoutingFault> faults_;
};

}  // namespace

Hop judge_hop(const Subnet& subnet, End egress, End destination) {
  const auto number = static_cast<std::size_t>(egress.port);
  if (number == 0) return egress == destination ? Hop::Arrives : Hop::Lost;
  if (number >= subnet[egress.node].ports.size()) return Hop::Lost;
  const SubnetPort& port = subnet[egress];
  if (!port.known || (port.active() && !port.peer)) return Hop::Unknown;
  if (!port.active()) return Hop::Lost;
  if (subnet[port.peer->node].is_switch()) return Hop::GoesOn;
  return port.peer == destination ? Hop::Arrives : Hop::Lost;
}

Routing follow_routes(const Subnet& subnet, const std::vector<End>& destinations) {
  std::map<NodeIndex, Lid> sources;
  for (const End end : destinations) {
    if (const auto peer = subnet[end].peer; peer && subnet[peer->node].is_switch())
      sources.try_emplace(peer->node, subnet.address_of(end).lid);
  }
  RouteFollower follower(subnet);
  for (const End destination : destinations) {
    for (const Lid lid : subnet.address_of(destination).lids()) {
      for (const auto& [start, source] : sources) follower.walk(start, source, lid, destination);
      follower.finish_lid(lid);
    }
  }
  return follower.result();
}

}  // namespace rdmawatch::fabric
