// Pauses, discards, connections that were given up, and the node that is unlike the others.
#include <algorithm>

#include "rdmawatch/base/statistics.hpp"
#include "rdmawatch/base/units.hpp"
#include "rdmawatch/health/rules.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

// A storm is shorter than the time between two scrapes, so half of that is enough.
void look_at_pauses(Scene& scene, std::string_view direction) {
  constexpr double stormy_share = 0.5;
  for (const std::string_view kind : {"pfc", "link"}) {
    for (const Series& paused : scene.moving(fmt::format("{}_pause_{}_seconds_total", kind, direction))) {
      std::vector<Rise> rises = rises_of(paused);
      std::erase_if(rises, [](const Rise& rise) {
        return rise.amount < stormy_share * to_seconds(rise.by - rise.after);
      });
      if (rises.empty()) continue;
      scene.add(Cause::PauseStorm, direction == "sent" ? Weight::Breaks : Weight::Symptom,
                scene.cabling.place_of(paused),
                fmt::format("{} for {} from {}",
                            direction == "sent" ? "paused the network" : "was paused by the network",
                            format_age(from_seconds(sum_of(rises))), scene.clock(rises.front().by)),
                rises.front().after, rises.front().by);
    }
  }
}

void look_at_discards(Scene& scene) {
  for (const char* name :
       {"port_transmit_discards_total", "port_receive_discards_total", "priority_receive_discards_total"}) {
    // Whether the port is meant to be lossless is for its daemon's alert to say.
    for (const Series& counter : scene.moving(name)) {
      const auto rises = rises_of(counter);
      if (sum_of(rises) >= rule_of(RuleId::PacketLoss).defaults.min_count)
        scene.add(
            Cause::PacketLoss, Weight::Note, scene.cabling.place_of(counter),
            fmt::format("discarded {:.0f} packets from {}", sum_of(rises), scene.clock(rises.front().by)),
            rises.front().after, rises.front().by);
    }
  }
}

void look_at_given_up(Scene& scene) {
  Names told;
  // Older firmware shows it only as requests that failed.
  for (const std::string_view name : {"transport_retries_exceeded_total", "unresponsive_peer_events_total",
                                      "requester_completion_errors_total"}) {
    for (const Series& counter : scene.moving(name)) {
      const auto rises = rises_of(counter);
      const Place place{scene.inquiry.node_of(counter), counter["device"], counter["port"]};
      if (rises.empty() || !told.insert(place.key()).second) continue;
      scene.add(Cause::ConnectionsGivenUp, Weight::Symptom, place,
                name.starts_with("requester") ? "had requests that failed" : "gave up connections",
                rises.front().after, rises.front().by);
    }
  }
}

struct Gauge {
  std::string_view name;
  std::string_view words;
  double floor;  // a second; less is never odd
};

// The growth of a counter in equal slices of the window.
std::vector<double> slices_of(const Series& counter, Period window, Duration slice) {
  std::vector<double> growth(static_cast<std::size_t>(window.length() / slice));
  for (const Rise& rise : rises_of(counter)) {
    for (auto index = static_cast<std::size_t>((rise.after - window.since) / slice); index < growth.size();
         ++index) {
      const WallTime start = window.since + static_cast<Duration::rep>(index) * slice;
      if (start >= rise.by) break;
      growth[index] += rise.amount *
                       to_seconds(std::min(rise.by, start + slice) - std::max(rise.after, start)) /
                       to_seconds(rise.by - rise.after);
    }
  }
  return growth;
}

void compare_nodes(Scene& scene, const Gauge& gauge, Duration slice, std::size_t slices_needed) {
  constexpr double multiple = 10;
  struct Worst {
    double growth = 0;
    const Series* port = nullptr;
  };
  const std::vector<Series> counters = scene.moving(gauge.name);
  std::vector<std::map<std::string, Worst>> slices(static_cast<std::size_t>(scene.window.length() / slice));
  for (const Series& counter : counters) {
    if (!scene.concerns(scene.cabling.place_of(counter))) continue;
    for (std::size_t index = 0; const double growth : slices_of(counter, scene.window, slice)) {
      Worst& worst = slices[index++][scene.inquiry.node_of(counter)];
      if (growth > worst.growth) worst = {growth, &counter};
    }
  }
  std::string odd;
  std::size_t run = 0;
  for (std::size_t index = 0; index < slices.size() && !slices[index].empty(); ++index) {
    std::vector<double> all(scene.scrapes.size() - std::min(scene.scrapes.size(), slices[index].size()));
    for (const auto& [node, worst] : slices[index]) all.push_back(worst.growth);
    const double bar = std::max(multiple * quantile(all, 0.5), gauge.floor * to_seconds(slice));
    const auto is_odd = [&](const auto& entry) { return entry.second.growth > bar; };
    const auto first = std::ranges::find_if(slices[index], is_odd);
    const std::string node = std::ranges::count_if(slices[index], is_odd) == 1 ? first->first : "";
    run = node.empty() ? 0 : node == odd ? run + 1 : 1;
    odd = node;
    if (run < slices_needed) continue;
    const WallTime since = scene.window.since + static_cast<Duration::rep>(index + 1 - run) * slice;
    scene.add(Cause::OddOneOut, Weight::Hints, scene.cabling.place_of(*first->second.port),
              fmt::format("stood out from {} on, with {} {} a second against {} on the other nodes",
                          scene.clock(since), format_quantity(first->second.growth / to_seconds(slice)),
                          gauge.words, format_quantity(quantile(all, 0.5) / to_seconds(slice))),
              since, since);
    return;
  }
}

void note_unmatched_ethernet_ports(Scene& scene) {
  const auto ports_with = [&](const std::string& selector) {
    Names ports;
    for (const Series& port :
         scene.inquiry.at(fmt::format("last_over_time({}{})", selector, range_of(scene.window.length())),
                          scene.window.until)) {
      if (const Place place{scene.inquiry.node_of(port), port["device"], port["port"]}; scene.concerns(place))
        ports.insert(place.key());
    }
    return ports;
  };
  Names ports =
      ports_with(scene.inquiry.metric("port_info", scene.own_nodes + R"(,link_layer=~"(?i)ethernet")"));
  const std::size_t all = ports.size();
  if (all == 0) return;
  for (const std::string& matched :
       ports_with(scene.inquiry.selector("port:rdmawatch_switch_in_errors:rate5m", scene.own_nodes)))
    ports.erase(matched);
  if (!ports.empty())
    scene.not_seen.insert(fmt::format(
        "Prometheus has no counters of the switch's side for {} of {} Ethernet ports", ports.size(), all));
}

}  // namespace

void look_at_traffic(Scene& scene) {
  look_at_pauses(scene, "sent");
  look_at_pauses(scene, "received");
  look_at_discards(scene);
  look_at_given_up(scene);
}

void look_for_odd_one(Scene& scene) {
  constexpr std::size_t fewest_nodes = 4;
  constexpr std::size_t slices_needed = 4;
  constexpr auto gauges =
      std::to_array<Gauge>({{"pfc_pause_sent_seconds_total", "seconds of pauses sent", 0.01},
                            {"pfc_pause_frames_sent_total", "pause frames sent", 100},
                            {"pfc_pause_frames_received_total", "pause frames received", 100},
                            {"port_transmit_wait_ticks_total", "ticks of waiting to send", 1e5},
                            {"ack_timeouts_total", "acknowledgement timeouts", 1},
                            {"out_of_sequence_total", "packets out of sequence", 1},
                            {"out_of_buffer_total", "packets without a buffer", 10}});
  // Minutes, unless the window has no room for four before its middle.
  const Duration slice =
      std::max(std::min<Duration>(1min, (scene.at - scene.window.since) / 5), scene.interval);
  if (scene.scrapes.size() < fewest_nodes) return;
  for (const Gauge& gauge : gauges) compare_nodes(scene, gauge, slice, slices_needed);
}

// The optional rule files record these for each port that they can match to a switch's.
void look_at_ethernet_switches(Scene& scene) {
  note_unmatched_ethernet_ports(scene);
  struct Recorded {
    std::string_view name;
    std::string_view words;
    std::optional<Cause> cause;
    double least;  // in five minutes
  };
  for (const auto& [name, words, cause, least] :
       {Recorded{"in_errors", "damaged packets from it", Cause::LinkErrors, 10},
        Recorded{"out_discards", "discards towards it", Cause::PacketLoss, 100},
        Recorded{"in_discards", "discards from it", Cause::PacketLoss, 100},
        Recorded{"pfc_received", "pause frames from it", std::nullopt, 3e5},
        Recorded{"pfc_sent", "pause frames towards it", std::nullopt, 3e5},
        Recorded{"ecn_marked", "ECN marks towards it", std::nullopt, 3e6}}) {
    const std::string recorded =
        scene.inquiry.selector(fmt::format("port:rdmawatch_switch_{}:rate5m", name), scene.own_nodes);
    for (const Series& count :
         scene.inquiry.steps(fmt::format("{} * 300 >= {}", recorded, least), scene.window,
                             std::max(scene.interval, scene.window.length() / 200))) {
      const WallTime first = count.points.front().at;
      // Switches are scraped seldom.
      scene.add(cause.value_or(Cause::Other), cause ? Weight::Harms : Weight::Note,
                scene.cabling.place_of(count),
                fmt::format("made its switch count {} {} in 5m, from {}",
                            format_quantity(std::ranges::max(count.points, {}, &Point::value).value), words,
                            scene.clock(first)),
                first - 1min, first);
    }
  }
}

}  // namespace rdmawatch::fleet
