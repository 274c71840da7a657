#include "rdmawatch/fabric/checks/switch_watch.hpp"

#include <algorithm>

namespace rdmawatch::fabric {
namespace {

void add_what_lies_behind(Outage& outage, const Subnet& subnet,
                          const std::multimap<Guid, const Cable*>& cables,
                          const std::map<Guid, Outage>& others) {
  for (std::vector<Guid> open{outage.guid}; !open.empty();) {
    const Guid here = open.back();
    open.pop_back();
    for (auto [entry, end] = cables.equal_range(here); entry != end; ++entry) {
      const Cable& cable = *entry->second;
      const CableEnd& far = cable.a.id.guid == here ? cable.b : cable.a;
      if (!far.on_switch) {
        outage.host_cables.push_back(cable);
      } else if (!subnet.by_guid.contains(far.id.guid) && !others.contains(far.id.guid) &&
                 outage.switches_behind.insert(far.id.guid).second) {
        open.push_back(far.id.guid);
      }
    }
  }
}

// The cables of a switch that dropped lately, if only the switch can explain that.
std::optional<Outage> bounce_of(const Subnet& subnet, NodeIndex index, const Trends& trends) {
  constexpr std::size_t fewest_cables = 3;
  constexpr Duration longest_boot = 15min;
  const auto trend_at = [&](End end) { return trends.find(id_of(subnet, end)); };
  // A sweep may have read some of its ports just before it.
  const auto dropped = [&](End end) {
    const PortTrend* trend = trend_at(end);
    return trend != nullptr && trend->dropped_in > 0 && trend->dropped_in + 1 >= trends.sweeps();
  };
  Outage outage{subnet[index].guid, subnet[index].name};
  std::size_t cables = 0;
  std::size_t uplinks = 0;
  bool a_host_restarted = false;
  for (std::size_t number = 1; number < subnet[index].ports.size(); ++number) {
    const End end{index, static_cast<PortNumber>(number)};
    const auto peer = subnet[end].peer;
    if (!peer || (subnet[peer->node].kind == NodeKind::Adapter && !subnet[peer->node].is_host())) continue;
    const bool is_uplink = subnet[peer->node].is_switch();
    ++cables;
    uplinks += is_uplink ? 1 : 0;
    if (!dropped(end) && !dropped(*peer)) continue;
    (is_uplink ? outage.uplinks : outage.host_cables).push_back(cable_at(subnet, end));
    const PortTrend* far = trend_at(*peer);
    a_host_restarted |= !is_uplink && (far == nullptr || far->restarted >= far->last.at - longest_boot);
  }
  const std::size_t down = outage.uplinks.size() + outage.host_cables.size();
  // A rack that was powered on drops the cables of its hosts, and no others.
  const bool hosts_explain_it = uplinks > 0 ? outage.uplinks.empty() : a_host_restarted;
  if (down < fewest_cables || 4 * down < 3 * cables || hosts_explain_it) return std::nullopt;
  return outage;
}

}  // namespace

std::vector<Outage> find_outages(const Subnet& subnet, const AcceptedCables& accepted) {
  std::map<Guid, Outage> gone;
  for (const auto& [key, cable] : accepted) {
    if (!cable.b.on_switch || !is_surely_absent(cable, subnet)) continue;
    const CableEnd& far = subnet.seen_down(cable.a.id) ? cable.b : cable.a;
    if (!subnet.by_guid.contains(far.id.guid))
      gone.try_emplace(far.id.guid, Outage{far.id.guid, far.name}).first->second.uplinks.push_back(cable);
  }
  if (gone.empty()) return {};
  std::multimap<Guid, const Cable*> cables;
  for (const auto& [key, cable] : accepted) {
    cables.emplace(cable.a.id.guid, &cable);
    if (cable.b.on_switch) cables.emplace(cable.b.id.guid, &cable);
  }
  std::vector<Outage> outages;
  for (const auto& [guid, outage] : gone)
    add_what_lies_behind(outages.emplace_back(outage), subnet, cables, gone);
  return outages;
}

void SwitchWatch::take_snapshot(const Subnet& subnet, const AcceptedCables& accepted, const Trends& trends,
                                const std::function<bool(Guid)>& is_told, Instant now) {
  std::set<Guid> gone;
  for (Outage& outage : find_outages(subnet, accepted)) {
    gone.insert(outage.guid);
    Trouble& trouble = troubles_[outage.guid];
    if (!std::exchange(trouble.gone, true)) trouble.first_sign = trends.last_sweep();
    trouble.outage = std::move(outage);
  }
  for (auto& [guid, trouble] : troubles_) {
    if (!trouble.gone || gone.contains(guid)) continue;
    trouble.gone = false;
    trouble.last_sign = now;
    if (!subnet.by_guid.contains(guid)) continue;
    trouble.bounces.push_back(now.mono);
    trouble.told = is_told(guid);
  }
}

void SwitchWatch::find_bounces(const Subnet& subnet, const Trends& trends, Duration interval, Instant now) {
  std::vector<Outage> found;
  for (std::uint32_t index = 0; index < subnet.nodes.size() && subnet.nodes[index].is_switch(); ++index) {
    if (auto outage = bounce_of(subnet, NodeIndex{index}, trends)) found.push_back(std::move(*outage));
  }
  // A switch that hangs on one other alone sees all its cables drop with that one's.
  std::ranges::stable_sort(found, std::greater(),
                           [](const Outage& one) { return one.uplinks.size() + one.host_cables.size(); });
  std::set<Guid> bounced;
  for (Outage& outage : found) {
    if (outage.host_cables.empty() && std::ranges::all_of(outage.uplinks, [&](const Cable& cable) {
          return bounced.contains(cable.b.id.guid);
        }))
      continue;
    bounced.insert(outage.guid);
    Trouble& trouble = troubles_[outage.guid];
    if (trouble.gone || (!trouble.bounces.empty() && now.mono <= trouble.bounces.back() + 5 * interval / 2))
      continue;
    trouble.outage = std::move(outage);
    trouble.first_sign = now.mono;
    trouble.last_sign = now;
    trouble.bounces.push_back(now.mono);
    trouble.told = false;
  }
}

void SwitchWatch::take_sweep(const Subnet& subnet, const Trends& trends, Duration interval, Instant now) {
  if (trends.last_sweep_with_a_drop() == trends.sweeps()) find_bounces(subnet, trends, interval, now);
  std::erase_if(troubles_, [&](const auto& entry) {
    return !entry.second.gone && now.mono - entry.second.last_sign.mono > longest_window;
  });
  for (auto& [guid, trouble] : troubles_) {
    std::erase_if(trouble.bounces, [&](MonoTime at) { return now.mono - at > longest_window; });
  }
}

std::map<PortId, MonoTime> SwitchWatch::excuse_drops(Trends& trends, Duration interval, MonoTime now) const {
  std::map<PortId, MonoTime> excused;
  for (const auto& [guid, trouble] : troubles_) {
    if (!trouble.gone && now > trouble.last_sign.mono + grace(interval)) continue;
    // The sweep before may have counted some of them already.
    const MonoTime since = trouble.first_sign - 3 * interval / 2;
    for (const auto* cables : {&trouble.outage.uplinks, &trouble.outage.host_cables}) {
      for (const Cable& cable : *cables) excused.insert({{cable.a.id, since}, {cable.b.id, since}});
    }
  }
  for (const auto& [port, since] : excused) trends.forget_errors_since(port, since, Pma::LinkDowned);
  return excused;
}

void SwitchWatch::forgive(const std::function<bool(Guid)>& which, MonoTime since) {
  for (auto& [guid, trouble] : troubles_) {
    // A bounce from before the work is no news after it.
    if (which(guid) && std::erase_if(trouble.bounces, [&](MonoTime at) { return at >= since; }) > 0)
      trouble.told = true;
  }
}

}  // namespace rdmawatch::fabric
