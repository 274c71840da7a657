// Where lost probes meet: at a card, at a leaf, or above the leaves.
#include <algorithm>

#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

struct Path {
  std::array<Place, 2> ends;
  std::optional<Rise> failed;

  bool has(const std::string& key) const { return ends[0].key() == key || ends[1].key() == key; }
  bool at_leaf(const std::string& leaf) const {
    return ends[0].switch_name == leaf || ends[1].switch_name == leaf;
  }
  bool crosses_leaves() const { return ends[0].switch_name != ends[1].switch_name && !at_leaf(""); }
};

std::string path_key(const Inquiry& inquiry, const Series& series) {
  return Place{inquiry.node_of(series), series["device"], series["port"]}.key() + " " + series["peer"];
}

// By path, the first interval in which the peer stopped answering, or a tenth of the probes was lost.
std::map<std::string, Rise> failures_in(const Scene& scene) {
  constexpr double least_lost = 3;
  constexpr double lossy_share = 0.1;
  std::map<std::string, Rise> failures;
  for (const Series& answers : scene.moving("probe_up")) {
    const auto fall = std::ranges::adjacent_find(answers.points, std::greater(), &Point::value);
    if (fall != answers.points.end())
      failures[path_key(scene.inquiry, answers)] = {fall->at, std::next(fall)->at};
  }
  const std::vector<Series> losses = scene.moving("probe_lost_total");
  std::map<std::string, std::vector<Rise>> sent;
  for (const Series& counter : losses.empty() ? std::vector<Series>() : scene.moving("probe_sent_total"))
    sent[path_key(scene.inquiry, counter) + counter["transport"]] = rises_of(counter);
  for (const Series& counter : losses) {
    const std::vector<Rise> lost = rises_of(counter);
    double sent_meanwhile = 0;
    for (const Rise& rise : sent[path_key(scene.inquiry, counter) + counter["transport"]]) {
      if (std::ranges::count(lost, rise.by, &Rise::by) > 0) sent_meanwhile += rise.amount;
    }
    if (sum_of(lost) >= std::max(least_lost, lossy_share * sent_meanwhile))
      failures.try_emplace(path_key(scene.inquiry, counter), lost.front());
  }
  return failures;
}

std::vector<Path> paths_of(Scene& scene, Cabling& cabling, const std::map<std::string, Rise>& failures) {
  Inquiry& inquiry = scene.inquiry;
  const auto during = [&](const std::string& selector) {
    return inquiry.at(fmt::format("last_over_time({}{})", selector, range_of(scene.window.length())),
                      scene.window.until);
  };
  const std::vector<Series> probed = during(inquiry.metric("probe_up", scene.own_nodes));
  Names addresses;
  for (const Series& path : probed) addresses.insert(path["peer"]);
  const std::vector<Series> owners = during(inquiry.metric("port_address_info", among("address", addresses)));
  Names others;
  for (const Series& owner : owners) {
    if (!scene.nodes.contains(inquiry.node_of(owner))) others.insert(inquiry.node_of(owner));
  }
  cabling.learn_nodes(others);
  std::map<std::string, Place> peers;
  for (const Series& owner : owners) peers[owner["address"]] = cabling.place_of(owner);
  std::vector<Path> paths;
  for (const Series& path : probed) {
    const auto failure = failures.find(path_key(inquiry, path));
    if (!path["device"].empty() && (failure != failures.end() || path.value() != 0))
      paths.push_back(
          {{cabling.place_of(path), peers.try_emplace(path["peer"], Place{path["peer"]}).first->second},
           failure != failures.end() ? std::optional(failure->second) : std::nullopt});
  }
  return paths;
}

template <typename Holds>
std::pair<std::size_t, std::size_t> failed_and_all(const std::vector<Path>& paths, const Holds& holds) {
  return {std::ranges::count_if(paths, [&](const Path& path) { return path.failed && holds(path); }),
          std::ranges::count_if(paths, holds)};
}

// Takes the paths out, so that they vote no further.
template <typename Holds>
void blame(Scene& scene, std::vector<Path>& paths, const Holds& holds, Cause cause, const Place& place,
           std::string_view where) {
  const auto [failed, all] = failed_and_all(paths, holds);
  Rise first{.by = WallTime::max()};
  for (const Path& path : paths) {
    if (path.failed && holds(path) && path.failed->by < first.by) first = *path.failed;
  }
  scene.add(cause, Weight::Harms, place,
            fmt::format("{} on {} of {} paths from {}", where, failed, all, scene.clock(first.by)),
            first.after, first.by);
  std::erase_if(paths, holds);
}

// A card that fails with every one of its peers; of several, the one with most peers.
std::optional<Place> worst_card(const std::vector<Path>& paths) {
  struct Votes {
    Place place;
    Names failed;
    Names all;
  };
  std::map<std::string, Votes> cards;
  for (const Path& path : paths) {
    for (std::size_t side = 0; side < 2; ++side) {
      Votes& votes = cards.try_emplace(path.ends.at(side).key(), Votes{path.ends.at(side)}).first->second;
      votes.all.insert(path.ends.at(1 - side).key());
      if (path.failed) votes.failed.insert(path.ends.at(1 - side).key());
    }
  }
  // With one peer, either end may be to blame.
  std::erase_if(cards, [](const auto& card) {
    return card.second.failed.size() < 2 || card.second.failed.size() < card.second.all.size();
  });
  const auto worst =
      std::ranges::max_element(cards, {}, [](const auto& card) { return card.second.failed.size(); });
  if (worst == cards.end()) return std::nullopt;
  const Place& place = worst->second.place;
  // A card that is alone on its leaf fails with every peer also when all paths between leaves do.
  const std::string key = place.key();
  const auto [failed, all] =
      failed_and_all(paths, [&](const Path& path) { return path.crosses_leaves() && !path.has(key); });
  if (2 * failed > all &&
      std::ranges::all_of(paths, [&](const Path& path) { return path.crosses_leaves() || !path.has(key); }))
    return std::nullopt;
  // Several such cards on one leaf are the leaf's doing.
  const auto alike = std::ranges::count_if(
      cards, [&](const auto& card) { return card.second.place.switch_name == place.switch_name; });
  return alike == 1 || (place.switch_name.empty() && 2 * cards.size() < worst->second.all.size())
             ? std::optional(place)
             : std::nullopt;
}

// The only leaf that every failed path touches.
std::optional<std::string> common_leaf(const std::vector<Path>& paths) {
  const auto first = std::ranges::find_if(paths, [](const Path& path) { return path.failed.has_value(); });
  Names leaves{first->ends[0].switch_name, first->ends[1].switch_name};
  std::erase_if(leaves, [&](const std::string& leaf) {
    return leaf.empty() ||
           std::ranges::any_of(paths, [&](const Path& path) { return path.failed && !path.at_leaf(leaf); });
  });
  return leaves.size() == 1 ? std::optional(*leaves.begin()) : std::nullopt;
}

}  // namespace

void look_at_probes(Scene& scene, Cabling& cabling) {
  const auto failures = failures_in(scene);
  if (failures.empty()) return;
  std::vector<Path> paths = paths_of(scene, cabling, failures);
  // What is known to be broken explains its own probes.
  for (const Observation& seen : scene.observations) {
    if ((seen.weight != Weight::Breaks && seen.cause != Cause::NodeSilent) || seen.place.node.empty())
      continue;
    std::erase_if(paths, [&](const Path& path) {
      return std::ranges::any_of(path.ends, [&](const Place& end) {
        return end.node == seen.place.node && (seen.place.device.empty() || end.device == seen.place.device);
      });
    });
  }
  while (const auto card = worst_card(paths))
    blame(
        scene, paths, [key = card->key()](const Path& path) { return path.has(key); },
        Cause::ProbesFailAtCard, *card, "lost probes");
  const auto all = [](const Path& /*path*/) { return true; };
  const std::size_t failed = failed_and_all(paths, all).first;
  if (failed == 0) return;
  const auto crosses = [](const Path& path) { return path.crosses_leaves(); };
  // Both directions of one pair of cards prove nothing of a switch.
  constexpr std::size_t fewest_paths = 3;
  if (const auto leaf = common_leaf(paths); leaf && failed >= fewest_paths) {
    blame(
        scene, paths, [&](const Path& path) { return path.at_leaf(*leaf); }, Cause::ProbesFailAtLeaf,
        {.switch_name = *leaf}, "or its uplinks lost probes");
  } else if (failed >= fewest_paths && failed_and_all(paths, crosses).first == failed) {
    blame(scene, paths, crosses, Cause::ProbesFailAboveLeaves, {},
          "Probes were lost above the leaf switches,");
  } else {
    blame(scene, paths, all, Cause::Other, {}, "Probes were lost, at no one card or switch,");
    scene.observations.back().weight = Weight::Hints;
  }
}

}  // namespace rdmawatch::fleet
