#include "rdmawatch/fabric/phy_schedule.hpp"

#include <algorithm>
#include <utility>

namespace rdmawatch::fabric {
namespace {

// These bound how long a round holds up the next sweep, even if firmware is slow.
constexpr std::size_t most_troubled_at_once = 128, most_troubled_of_a_node = 4, most_drops_explained = 100;
constexpr Duration longest_catch_up = 10s;

constexpr std::array signs_of_a_bad_cable{Pma::SymbolErrors, Pma::Retrainings, Pma::ReceiveErrors,
                                          Pma::IntegrityErrors};

bool comes_before(PortId left, PortId right) {
  return std::pair(left.port, left.guid) < std::pair(right.port, right.guid);
}

}  // namespace

void PhySchedule::note_sweep(const Subnet& subnet, const std::vector<PortCounters>& before,
                             const std::vector<PortCounters>& after) {
  for (std::size_t place = 0; place < after.size(); ++place) {
    if (!before[place].read()) continue;
    const auto grew = [&](Pma counter) { return after[place].raw(counter) > before[place].raw(counter); };
    const End end = subnet.linked_ends[place];
    if (grew(Pma::LinkDowned)) dropped_.insert(id_of(subnet, end));
    if (std::ranges::any_of(signs_of_a_bad_cable, grew))
      troubled_.insert({id_of(subnet, end), id_of(subnet, subnet[end].peer.value_or(end))});
  }
}

void PhySchedule::note_subnet(MadClient& client, const Subnet* earlier, const Subnet& subnet, PhyNews& news) {
  const std::optional<PortId> next = next_ < turns_.size() ? std::optional(turns_[next_]) : std::nullopt;
  const bool pass_is_over = !next && !turns_.empty();
  turns_.clear();
  for (const End end : all_phy_ends(subnet)) turns_.push_back(id_of(subnet, end));
  std::ranges::sort(turns_, comes_before);
  next_ = next ? std::ranges::lower_bound(turns_, *next, comes_before) - turns_.begin() : 0;
  if (pass_is_over) next_ = turns_.size();
  reader_.forget_all_but(subnet);
  const std::set<PortId> counted = std::exchange(dropped_, {});
  if (earlier == nullptr) return;

  const auto come_up = [&](const Cable& cable) {
    for (const CableEnd* end : {&cable.a, &cable.b}) {
      reader_.forget_link(end->id, !end->on_switch);
      troubled_.insert(end->id);
      news.restarted.push_back(end->id);
    }
  };
  std::vector<Cable> dropped;
  for (const End end : earlier->linked_ends) {
    if (!((*earlier)[end].peer > end)) continue;
    const PortId near = id_of(*earlier, end);
    const PortId far = id_of(*earlier, *(*earlier)[end].peer);
    if (counted.contains(near) || counted.contains(far) || subnet.seen_down(near) || subnet.seen_down(far))
      dropped.push_back(cable_at(*earlier, end));
  }
  std::ranges::for_each(dropped, come_up);
  for (const End end : subnet.linked_ends) {
    if (!(subnet[end].peer > end) || !subnet[end].active()) continue;
    const auto then = earlier->find(id_of(subnet, end));
    if (!then || !(*earlier)[*then].active() || !(*earlier)[*then].peer) come_up(cable_at(subnet, end));
  }

  dropped.resize(std::min(dropped.size(), most_drops_explained));
  auto reasons = reader_.read_drops(client, subnet, dropped);
  for (const Cable& cable : dropped) news.drops.push_back({cable, std::move(reasons[cable.a.id])});
}

void PhySchedule::read_what_is_due(MadClient& client, const Subnet& subnet, Duration interval,
                                   PhyNews& news) {
  std::set<End> due;
  const auto take = [&](PortId port) {
    const auto end = subnet.find(port);
    if (end && (port.port == PortNumber{} || has_cable(subnet, *end))) due.insert(*end);
  };
  std::map<Guid, std::size_t> of_node;
  std::erase_if(troubled_, [&](PortId port) {
    if (due.size() >= most_troubled_at_once || ++of_node[port.guid] > most_troubled_of_a_node) return false;
    take(port);
    return true;
  });
  news.pressing = !due.empty() || !news.drops.empty();

  const MonoTime now = client.now();
  const Duration waited = std::min({now - last_read_.value_or(now), longest_catch_up, interval});
  last_read_ = now;
  credit_ += static_cast<double>(turns_.size()) * to_seconds(waited) / to_seconds(interval);
  for (; credit_ >= 1 && !turns_.empty(); credit_ -= 1) {
    if (next_ >= turns_.size()) {
      next_ = 0;
      reader_.try_others_again();
    }
    take(turns_[next_++]);
  }
  news.readings = reader_.read(client, subnet, std::vector(due.begin(), due.end()));
}

}  // namespace rdmawatch::fabric
