#include "rdmawatch/fabric/topology/cables.hpp"
#include "rdmawatch/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace rdmawatch::fabric {
namespace {

std::vector<std::string> changed_serials(const Cable& before, const Cable& after) {
  std::vector<std::string> changes;
  for (const CableEnd* now : {&after.a, &after.b}) {
    const CableEnd& then = before.a.id == now->id ? before.a : before.b;
    if (!then.serial.empty() && !now->serial.empty() && then.serial != now->serial)
      changes.push_back(fmt::format("the serial at {} was {} and is {}", unit_name(now->name, now->id.port),
                                    then.serial, now->serial));
  }
  return changes;
}

}  // namespace

bool is_replaced(const Cable& before, const Cable& after) {
  return !changed_serials(before, after).empty();
}

std::string host_of(const CableEnd& end) {
  return std::ranges::count(end.name, ' ') == 1 ? end.name.substr(0, end.name.find(' ')) : end.name;
}

CableEnd cable_end(const Subnet& subnet, End end) {
  return {id_of(subnet, end), subnet[end.node].is_switch(), subnet[end.node].name,
          subnet.address_of(end).lid};
}

Cable cable_at(const Subnet& subnet, End end) {
  const SubnetPort& near = subnet[end];
  const SubnetPort& far = subnet[*near.peer];
  return {cable_end(subnet, end), cable_end(subnet, *near.peer), near.known ? near.mode : far.mode,
          near.known && far.known ? std::min(near.state, far.state) : std::max(near.state, far.state)};
}

std::vector<Cable> cables_of(const Subnet& subnet, const Serials& serials) {
  std::vector<Cable> cables;
  for (const End end : subnet.linked_ends) {
    if (subnet[end].peer > end) cables.push_back(cable_at(subnet, end));
  }
  for (Cable& cable : cables) {
    for (CableEnd* end : {&cable.a, &cable.b}) {
      if (const auto serial = serials.find(end->id); serial != serials.end()) end->serial = serial->second;
    }
  }
  return cables;
}

std::string to_string(const Cable& cable) {
  return unit_name(cable.a.name, cable.a.id.port) + " <-> " + unit_name(cable.b.name, cable.b.id.port);
}

std::string_view to_string(ChangeKind kind) {
  constexpr auto names = std::to_array<std::string_view>({"lost", "moved", "slowed", "replaced", "new"});
  return names.at(static_cast<std::size_t>(kind));
}

std::string describe(const CableChange& change) {
  const auto& [kind, before, after] = change;
  if (kind == ChangeKind::Moved) return fmt::format("{} is now {}", to_string(*before), to_string(*after));
  if (kind == ChangeKind::Replaced)
    return fmt::format("{} was replaced: {}", to_string(*after),
                       join(changed_serials(*before, *after), "; "));
  if (kind == ChangeKind::Slowed)
    return fmt::format("{} fell from {} to {}", to_string(*after), to_string(before->mode),
                       to_string(after->mode));
  const Cable& cable = before ? *before : *after;
  return fmt::format("{} ({}) {}", to_string(cable), to_string(cable.mode),
                     before ? "is gone" : "has appeared");
}

std::vector<CableChange> compare(const std::vector<Cable>& before, const std::vector<Cable>& after) {
  std::map<std::pair<PortId, PortId>, const Cable*> unmatched;
  for (const Cable& cable : after) unmatched[cable.key()] = &cable;
  std::vector<CableChange> changes;
  std::vector<const Cable*> gone;
  std::set<Guid> known_nodes;
  for (const Cable& old : before) {
    known_nodes.insert({old.a.id.guid, old.b.id.guid});
    const auto same = unmatched.extract(old.key());
    if (!same) gone.push_back(&old);
    if (same && same.mapped()->mode.known() && same.mapped()->mode.rate() < old.mode.rate())
      changes.push_back({ChangeKind::Slowed, old, *same.mapped()});
    if (same && is_replaced(old, *same.mapped()))
      changes.push_back({ChangeKind::Replaced, old, *same.mapped()});
  }

  // A cable has moved if one of its ends now leads to another port of a known node. Hosts stay put, so theirs
  // is tried first.
  std::map<PortId, const Cable*> by_end;
  for (const auto& [key, cable] : unmatched) {
    if (known_nodes.contains(key.first.guid) && known_nodes.contains(key.second.guid))
      by_end[key.first] = by_end[key.second] = cable;
  }
  for (const auto side : {&Cable::b, &Cable::a}) {
    std::erase_if(gone, [&](const Cable* old) {
      const auto found = by_end.find((old->*side).id);
      if (found == by_end.end() || unmatched.erase(found->second->key()) == 0) return false;
      changes.push_back({ChangeKind::Moved, *old, *found->second});
      return true;
    });
  }
  for (const Cable* old : gone) changes.push_back({ChangeKind::Lost, *old, std::nullopt});
  for (const auto& [key, cable] : unmatched) changes.push_back({ChangeKind::New, std::nullopt, *cable});
  std::ranges::stable_sort(changes, {}, &CableChange::kind);
  return changes;
}

bool is_surely_absent(const Cable& cable, const Subnet& subnet) {
  return subnet.seen_down(cable.a.id) || subnet.seen_down(cable.b.id);
}

std::vector<CableChange> changes_between(const Subnet& before, const Subnet& after) {
  std::vector<CableChange> changes = compare(cables_of(before), cables_of(after));
  std::erase_if(
      changes, [&, was_whole = is_whole(before), is_still = is_whole(after)](const CableChange& change) {
        return (change.kind == ChangeKind::Lost && !is_still && !is_surely_absent(*change.before, after)) ||
               (change.kind == ChangeKind::New && !was_whole && !is_surely_absent(*change.after, before));
      });
  return changes;
}

}  // namespace rdmawatch::fabric
