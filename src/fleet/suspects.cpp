// From many observations to few causes.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fleet/observation.hpp"

namespace rdmawatch::fleet {
namespace {

using Sightings = std::vector<const Observation*>;

bool is_drop(const Observation* seen) {
  return seen->cause == Cause::LinkDown || seen->cause == Cause::NoSubnetManager;
}

bool comes_first(const Observation& left, const Observation& right) {
  return std::tie(left.weight, right.severity, left.cause, left.time) <
         std::tie(right.weight, left.severity, right.cause, right.time);
}

// The most that began together.
Sightings largest_wave(const Sightings& drops) {
  constexpr Duration together = 30s;
  Sightings best;
  for (const Observation* first : drops) {
    Sightings wave;
    std::ranges::copy_if(drops, std::back_inserter(wave), [&](const Observation* other) {
      return other->latest >= first->earliest && other->earliest <= first->latest + together;
    });
    if (wave.size() > best.size()) best = std::move(wave);
    if (best.size() == drops.size()) break;
  }
  return best;
}

// Other jobs' hosts may have rebooted, so their cables count only beside an uplink.
std::optional<Suspect> shared_fault(const Sightings& wave, const std::string& switch_name, WallTime now) {
  constexpr std::size_t fewest_cables = 3;
  std::set<std::string> cables;
  std::set<std::string> own_ends;
  bool has_uplink = false;
  for (const Observation* drop : wave) {
    cables.insert(drop->place.key());
    // The ports of one node go together when that node fails.
    if (drop->weight <= Weight::Possible)
      own_ends.insert(drop->place.node.empty() ? drop->place.key() : drop->place.node);
    has_uplink |= !drop->place.far_switch.empty();
  }
  if (own_ends.empty() || (has_uplink ? cables.size() : own_ends.size()) < fewest_cables) return std::nullopt;
  Suspect suspect{**std::ranges::min_element(wave, [](const Observation* left, const Observation* right) {
    return std::tie(left->weight, right->severity, left->time) <
           std::tie(right->weight, left->severity, right->time);
  })};
  Observation& lead = suspect.lead;
  const std::string when = format_clock(lead.time, now, Precision::Second);
  lead.what =
      switch_name.empty()
          ? fmt::format(
                "went down on {} nodes together at {}, so the switch of that rail is the likely cause",
                own_ends.size(), when)
          : fmt::format("lost {} links together at {}", cables.size(), when);
  lead.place = switch_name.empty() ? Place{.device = lead.place.device, .port = lead.place.port}
                                   : Place{.switch_name = switch_name};
  lead.cause = Cause::SwitchDown;
  lead.rule.clear();
  for (const Observation* drop : wave) suspect.also.push_back(*drop);
  return suspect;
}

void remove_from(Sightings& open, const Sightings& taken) {
  const std::set<const Observation*> gone(taken.begin(), taken.end());
  std::erase_if(open, [&](const Observation* seen) { return gone.contains(seen); });
}

void take_dead_switches(Sightings& open, std::vector<Suspect>& suspects) {
  for (const Observation* seen : Sightings(open)) {
    if (seen->cause != Cause::SwitchDown || std::ranges::count(open, seen) == 0) continue;
    Suspect suspect{*seen};
    std::erase_if(open, [&](const Observation* other) {
      const bool explained = other->place.touches(seen->place.switch_name) &&
                             (other->cause == Cause::SwitchDown || is_drop(other));
      if (explained && other != seen) suspect.also.push_back(*other);
      return explained;
    });
    // Its alert comes late, and a spine's matters only as much as its cables do.
    for (const Observation& other : suspect.also) {
      suspect.lead.weight = std::min(suspect.lead.weight, other.weight);
      suspect.lead.time = std::min(suspect.lead.time, other.time);
    }
    if (suspect.lead.weight <= Weight::Possible) suspects.push_back(std::move(suspect));
  }
}

void take_shared_faults(Sightings& open, std::vector<Suspect>& suspects, WallTime now) {
  // By switch, or else by rail.
  using Group = std::pair<std::pair<std::string, std::string>, Sightings>;
  std::map<Group::first_type, Sightings> groups;
  for (const Observation* seen : open) {
    const Place& place = seen->place;
    if (seen->cause != Cause::LinkDown) continue;
    groups[{place.switch_name, place.switch_name.empty() ? place.device + "/" + place.port : ""}].push_back(
        seen);
    if (!place.far_switch.empty()) groups[{place.far_switch, ""}].push_back(seen);
  }
  std::vector<Group> largest_first(groups.begin(), groups.end());
  std::ranges::stable_sort(largest_first, std::greater(),
                           [](const Group& group) { return group.second.size(); });
  Sightings taken;
  for (auto& [name, drops] : largest_first) {
    remove_from(drops, taken);
    const Sightings wave = largest_wave(drops);
    auto suspect = shared_fault(wave, name.first, now);
    if (!suspect) continue;
    suspects.push_back(std::move(*suspect));
    // Those cables may drop once more as the switch returns.
    std::set<std::string> cables;
    for (const Observation* drop : wave) cables.insert(drop->place.key());
    std::ranges::copy_if(drops, std::back_inserter(taken),
                         [&](const Observation* drop) { return cables.contains(drop->place.key()); });
  }
  remove_from(open, taken);
}

void take_places(const Sightings& open, std::vector<Suspect>& suspects) {
  const auto card_of = [](const Place& place) { return Place{place.node, place.device}.key(); };
  std::set<std::string> failed_cards;
  for (const Observation* seen : open) {
    if (seen->cause <= Cause::DeviceReset && seen->weight <= Weight::Possible)
      failed_cards.insert(card_of(seen->place));
  }
  std::map<std::string, std::vector<Observation>> by_place;
  for (const Observation* seen : open) {
    if (seen->weight > Weight::Possible) continue;
    const bool of_card = !seen->place.device.empty() && failed_cards.contains(card_of(seen->place));
    const std::string key = of_card ? card_of(seen->place) : seen->place.key();
    // What is wrong with a node or a subnet as a whole need not have one cause.
    by_place[seen->place.device.empty() && seen->place.switch_port.empty()
                 ? key + "\n" + seen->rule + "\n" + std::string(to_string(seen->cause))
                 : key]
        .push_back(*seen);
  }
  for (auto& [key, seen] : by_place) {
    std::ranges::stable_sort(seen, comes_first);
    suspects.push_back({seen.front(), {std::next(seen.begin()), seen.end()}});
  }
}

}  // namespace

std::vector<Suspect> find_suspects(const std::vector<Observation>& observations, WallTime now) {
  Sightings open;
  for (const Observation& seen : observations) open.push_back(&seen);
  std::vector<Suspect> suspects;
  take_dead_switches(open, suspects);
  take_shared_faults(open, suspects, now);
  take_places(open, suspects);
  std::ranges::stable_sort(suspects, {}, [](const Suspect& suspect) {
    return std::tuple(suspect.lead.weight, suspect.lead.time, suspect.lead.cause);
  });
  return suspects;
}

std::vector<std::string> nodes_of(const Suspect& suspect) {
  std::set<std::string> nodes{suspect.lead.place.node};
  for (const Observation& other : suspect.also) nodes.insert(other.place.node);
  nodes.erase("");
  std::vector<std::string> sorted(nodes.begin(), nodes.end());
  std::ranges::sort(sorted, natural_less);
  return sorted;
}

}  // namespace rdmawatch::fleet
