// Nodes that stopped being scraped.
#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

struct Silence {
  std::string node;
  Period period;
  bool returned = false;
};

std::vector<Silence> silences_in(const Scene& scene, Duration longest_gap) {
  std::vector<Silence> found;
  for (const auto& [node, scrapes] : scene.scrapes) {
    const std::vector<Point>& points = scrapes.points;
    for (std::size_t index = 0; index < points.size(); ++index) {
      const bool last = index + 1 == points.size();
      const Period gap{points[index].at, last ? scene.window.until : points[index + 1].at};
      // A time that the user typed may be a minute early.
      if (gap.length() > longest_gap && gap.since <= scene.at + 1min) found.push_back({node, gap, !last});
    }
  }
  return found;
}

// Whether Prometheus was scraping at all in that time.
bool is_witnessed(const Scene& scene, const std::vector<Series>& attempts, Period period) {
  const auto has_sample = [&](const Series& series) {
    const auto next =
        std::ranges::upper_bound(series.points, period.since + 2 * scene.interval, {}, &Point::at);
    return next != series.points.end() && next->at < period.until - scene.interval;
  };
  return std::ranges::any_of(attempts, has_sample) ||
         std::ranges::any_of(scene.scrapes, [&](const auto& entry) { return has_sample(entry.second); });
}

// It takes a few scrapes to tell a node that has crashed from one whose turn has not come.
void note_too_recent(Scene& scene, Duration longest_gap) {
  WallTime newest;
  for (const auto& [node, scrapes] : scene.scrapes) newest = std::max(newest, scrapes.points.back().at);
  const WallTime due = scene.at_is_end ? scene.at : std::min(scene.at, newest - 3 * scene.interval / 2);
  std::vector<std::string> nodes;
  for (const auto& [node, scrapes] : scene.scrapes) {
    if (const WallTime last = scrapes.points.back().at;
        last < due && scene.window.until - last <= longest_gap)
      nodes.push_back(node);
  }
  if (nodes.empty()) return;
  scene.not_seen.insert(
      fmt::format("There is no scrape of {} since then. Ask again in a minute", join_some(nodes)));
  scene.blind = true;
}

void note_unreadable(Scene& scene) {
  std::vector<std::string> cards;
  const std::string source_up =
      scene.inquiry.metric("source_up", scene.own_nodes + R"(,source=~"state|counters")");
  for (const Series& source :
       scene.inquiry.at(fmt::format("avg_over_time({}{}) < 0.9", source_up, range_of(scene.window.length())),
                        scene.window.until)) {
    const Place card{scene.inquiry.node_of(source), source["device"]};
    if (scene.concerns(card)) cards.push_back(fmt::format("the {} of {}", source["source"], card.key()));
  }
  if (cards.empty()) return;
  scene.not_seen.insert("For a time, rdmawatch could not read " + join_some(cards));
  scene.blind = true;
}

}  // namespace

void look_at_silence(Scene& scene) {
  constexpr std::size_t several = 3;
  note_unreadable(scene);
  const Duration longest_gap = 7 * scene.interval / 2;
  note_too_recent(scene, longest_gap);
  std::vector<std::string> late;
  std::vector<std::string> partial;
  for (const auto& [node, scrapes] : scene.scrapes) {
    if (scrapes.points.size() < 2 || scrapes.points.front().at > scene.at)
      late.push_back(node);
    else if (const WallTime first = scrapes.points.front().at; first - scene.window.since > longest_gap)
      partial.push_back(fmt::format("{} before {}", node, scene.clock(first)));
  }
  if (!late.empty())
    scene.not_seen.insert("There is too little data from before that time for " + join_some(late));
  scene.blind |= !late.empty();
  if (!partial.empty()) scene.not_seen.insert("There is no data of " + join_some(partial));

  const std::vector<Silence> silences = silences_in(scene, longest_gap);
  if (silences.empty()) return;
  const auto attempts = scene.inquiry.samples(scene.inquiry.selector("up", scene.own_nodes), scene.window);
  for (const auto& [node, period, returned] : silences) {
    const auto together = static_cast<std::size_t>(
        std::ranges::count_if(silences, [&, since = period.since](const Silence& other) {
          return std::chrono::abs(other.period.since - since) <= 2 * scene.interval;
        }));
    const bool witnessed = is_witnessed(scene, attempts, period);
    if (witnessed && (together < several || 2 * together <= scene.scrapes.size())) {
      // If it was back in time, perhaps only its daemon was away.
      Observation& seen = scene.add(
          Cause::NodeSilent, returned && period.until < scene.at ? Weight::Hints : Weight::Breaks, {node},
          fmt::format("stopped answering after {}{}, so it may have crashed", scene.clock(period.since),
                      returned ? " for " + format_age(period.length()) : ""),
          period.since, period.since + scene.interval);
      seen.time = seen.earliest = period.since;
    } else if (period.since + scene.interval < scene.at) {
      scene.not_seen.insert(witnessed
                                ? "Most nodes stopped answering at once, as when the management network fails"
                                : "Prometheus scraped nothing for a part of the window");
      scene.blind = true;
    }
  }
}

// A node that dies takes all its links with it, and its switches count errors as they go.
void excuse_links_of_silent_nodes(Scene& scene) {
  std::map<std::string, Names> cables;
  for (const auto& [end, link] : scene.cabling.links()) {
    if (const Place place = *scene.cabling.of_end(end);
        scene.nodes.contains(place.node) && scene.concerns(place))
      cables[place.node].insert(place.key());
  }
  for (const std::string& port : scene.job_ports) cables[port.substr(0, port.find(' '))].insert(port);
  std::map<std::string, WallTime> silent;
  for (const Observation& seen : scene.observations) {
    if (seen.cause == Cause::NodeSilent)
      silent.try_emplace(seen.place.node, seen.earliest - 2 * scene.interval);
  }
  for (const std::string& node : scene.nodes) {
    if (!scene.scrapes.contains(node)) silent[node] = WallTime::min();
  }
  for (const auto& [node, since] : silent) {
    std::vector<Observation*> drops;
    std::vector<Observation*> errors;
    Names left = cables[node];
    for (Observation& seen : scene.observations) {
      if (seen.place.node != node || seen.latest < since) continue;
      if (seen.cause == Cause::LinkErrors || seen.cause == Cause::PacketLoss) errors.push_back(&seen);
      if (seen.cause != Cause::LinkDown) continue;
      drops.push_back(&seen);
      left.erase(seen.place.key());
    }
    if (!left.empty() || drops.empty()) continue;
    for (Observation* drop : drops) drop->weight = Weight::Symptom;
    const Observation first = **std::ranges::min_element(drops, {}, &Observation::earliest);
    for (Observation* error : errors) {
      if (error->latest >= first.earliest - scene.interval)
        error->weight = std::max(error->weight, Weight::Symptom);
    }
    if (since != WallTime::min()) continue;
    const std::string what = fmt::format("lost every link by {}, and has no data, so it may have crashed",
                                         scene.clock(first.latest));
    scene.observations.push_back(
        {Cause::NodeSilent, Weight::Breaks, {node}, what, first.time, first.earliest, first.latest});
  }
}

}  // namespace rdmawatch::fleet
