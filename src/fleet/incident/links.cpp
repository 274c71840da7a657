// What the nodes saw of their own links and cards.
#include <algorithm>

#include "rdmawatch/health/link_report.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

// The times that nodes give for their ports' changes, on Prometheus's clock.
class ChangeTimes {
 public:
  ChangeTimes(const Scene& scene, const std::string& matchers) : inquiry_(scene.inquiry) {
    for (const auto& [name, times] : {std::pair{"port_last_down_timestamp_seconds", &downs_},
                                      std::pair{"port_last_change_timestamp_seconds", &changes_}}) {
      for (Series& series : scene.inquiry.samples(inquiry_.metric(name, matchers), scene.window))
        (*times)[key_of(series)] = std::move(series.points);
    }
    // The state is read every two seconds, so an age that never falls below that is the clock's.
    const std::string read_at =
        inquiry_.metric("source_last_success_timestamp_seconds", matchers + "," + is("source", "state"));
    for (const Series& ages : scene.inquiry.steps(
             fmt::format("min by ({1}) (timestamp({0}) - {0})", read_at, inquiry_.node_label()), scene.window,
             std::max(scene.interval, scene.window.length() / 40))) {
      const double least = std::ranges::min(ages.points, {}, &Point::value).value;
      if (least < -0.1 || least > 2) behind_[inquiry_.node_of(ages)] = least;
    }
  }

  // What the scrape at `by` gave, if it was later than `after`.
  std::optional<WallTime> down(const Series& port, WallTime after, WallTime by) const {
    return find(downs_, port, after, by);
  }
  std::optional<WallTime> change(const Series& port, WallTime after, WallTime by) const {
    return find(changes_, port, after, by);
  }

 private:
  using Times = std::map<std::string, std::vector<Point>>;

  std::string key_of(const Series& series) const {
    return Place{inquiry_.node_of(series), series["device"], series["port"]}.key();
  }

  std::optional<WallTime> find(const Times& times, const Series& port, WallTime after, WallTime by) const {
    const auto points = times.find(key_of(port));
    if (points == times.end()) return std::nullopt;
    const auto point = std::ranges::lower_bound(points->second, by, {}, &Point::at);
    if (point == points->second.end() || point->at != by) return std::nullopt;
    const auto behind = behind_.find(inquiry_.node_of(port));
    const double seconds = point->value + (behind != behind_.end() ? behind->second : 0);
    constexpr double error = 2;
    if (seconds < to_unix_seconds(after) - error || seconds > to_unix_seconds(by) + error)
      return std::nullopt;
    return std::min(from_unix_seconds(seconds), by);
  }

  const Inquiry& inquiry_;
  Times downs_;
  Times changes_;
  std::map<std::string, double> behind_;  // in seconds
};

void note_outage(Scene& scene, const ChangeTimes& times, const Series& port, const Absence& gap,
                 std::size_t count) {
  const auto down = times.down(port, *gap.after, gap.by);
  const auto up = gap.back ? times.change(port, gap.by, *gap.back) : std::nullopt;
  const auto back_at_once = gap.back == gap.by ? times.change(port, *gap.after, gap.by) : std::nullopt;
  const std::string from = scene.clock(down.value_or(gap.by));
  const Duration lasted =
      gap.back ? back_at_once.value_or(up.value_or(*gap.back)) - down.value_or(gap.by) : Duration();
  std::string what =
      !gap.back
          ? fmt::format("went down {} {}", down ? "at" : "by", from)
          : fmt::format("was down for {}{} from {}", down ? "" : "about ",
                        format_age(std::max<Duration>(std::chrono::round<std::chrono::seconds>(lasted), 1s)),
                        from);
  if (count > 1) what += fmt::format(", and {} more time{}", count - 1, count > 2 ? "s" : "");
  Observation& seen =
      scene.add(Cause::LinkDown, Weight::Breaks, scene.cabling.place_of(port), what, *gap.after, gap.by);
  seen.time = down.value_or(gap.by);
  seen.earliest = down.value_or(*gap.after) - std::min<Duration>(2s, scene.interval);
}

// Those between two scrapes show only in the time of the last one.
void add_short_outages(std::vector<Absence>& gaps, const ChangeTimes& times, const Series& port) {
  for (std::size_t index = 1; index < port.points.size(); ++index) {
    const auto [after, was_up] = port.points[index - 1];
    const auto [by, is_up] = port.points[index];
    const auto down = was_up != 0 && is_up != 0 ? times.down(port, after, by) : std::nullopt;
    if (down && down != times.down(port, WallTime(), after)) gaps.push_back({after, by, by});
  }
  std::ranges::sort(gaps, {}, &Absence::by);
}

void look_at_states(Scene& scene) {
  Inquiry& inquiry = scene.inquiry;
  const std::string range = range_of(scene.window.length());
  Names owners = inquiry.values_of(
      inquiry.node_label(),
      fmt::format("min_over_time({}{}) == 0", inquiry.metric("port_up", scene.own_nodes), range),
      scene.window.until);
  owners.merge(
      inquiry.values_of(inquiry.node_label(),
                        fmt::format("max_over_time({}{}) > {:.0f}",
                                    inquiry.metric("port_last_down_timestamp_seconds", scene.own_nodes),
                                    range, to_unix_seconds(scene.window.since - 1h)),
                        scene.window.until));
  if (owners.empty()) return;
  const std::string matchers = among(inquiry.node_label(), owners);
  const ChangeTimes times(scene, matchers);
  for (const Series& port : inquiry.samples(inquiry.metric("port_up", matchers), scene.window)) {
    std::vector<Absence> gaps = absences_of(port, port);
    add_short_outages(gaps, times, port);
    const Place place = scene.cabling.place_of(port);
    if (!gaps.empty() && !gaps.front().after) {
      // It may be a port that nobody uses. An alert says if it is not.
      if (scene.job_ports.contains(place.key()))
        scene.add(Cause::LinkDown, Weight::Breaks, place,
                  "was already down at " + scene.clock(gaps.front().by), gaps.front().by, gaps.front().by);
      gaps.erase(gaps.begin());
    }
    // Those after a job's end may be its repair.
    const auto in_time = std::ranges::count_if(
        gaps, [&](const Absence& gap) { return !scene.at_is_end || gap.after <= scene.at; });
    if (!gaps.empty()) note_outage(scene, times, port, gaps.front(), static_cast<std::size_t>(in_time));
  }
}

void note_count(Scene& scene, std::string_view name, const std::string& matchers, Cause cause, Weight weight,
                std::string_view what) {
  for (const Series& counter : scene.moving(name, matchers)) {
    if (const auto rises = rises_of(counter); !rises.empty())
      scene.add(cause, weight, scene.cabling.place_of(counter),
                fmt::format("{} by {}", what, scene.clock(rises.front().by)), rises.front().after,
                rises.front().by);
  }
}

}  // namespace

void look_at_links(Scene& scene) {
  look_at_states(scene);
  for (const Counter* witness : link_drop_counters()) {
    for (const Series& counter : scene.moving(std::string(witness->name) + "_total"))
      note_drops(scene, counter, scene.cabling.place_of(counter), Weight::Breaks);
  }
  for (const std::string& name : error_counter_names()) {
    for (const Series& counter : scene.moving(name + "_total"))
      note_errors(scene, counter, scene.cabling.place_of(counter), Weight::Harms);
  }
  for (const Series& rate : scene.moving("port_rate_bytes_per_second"))
    note_slowing(scene, rate, scene.cabling.place_of(rate), Weight::Harms);
}

void look_at_cards(Scene& scene) {
  Inquiry& inquiry = scene.inquiry;
  Names owners;
  for (const auto& [node, scrapes] : scene.scrapes) {
    if (std::ranges::adjacent_find(scrapes.points, std::greater(), &Point::value) != scrapes.points.end())
      owners.insert(scrapes[inquiry.node_label()]);
  }
  std::map<std::pair<std::string, std::string>, Series> cards;
  // Virtual functions come and go with their pods.
  const std::string physical = among(inquiry.node_label(), owners) + R"(,function=~"pf|")";
  for (const Series& info : owners.empty()
                                ? std::vector<Series>()
                                : inquiry.samples(inquiry.metric("device_info", physical), scene.window))
    std::ranges::copy(info.points, std::back_inserter(cards[{inquiry.node_of(info), info["device"]}].points));
  for (auto& [card, seen] : cards) {
    std::ranges::sort(seen.points, {}, &Point::at);
    for (const Absence& gap : absences_of(seen, scene.scrapes.at(card.first))) {
      if (!gap.after || gap.by - *gap.after > 2 * scene.interval) continue;
      scene.add(gap.back ? Cause::DeviceReset : Cause::DeviceMissing, Weight::Breaks,
                {card.first, card.second},
                gap.back ? fmt::format("was gone for about {} from {}", format_age(*gap.back - gap.by),
                                       scene.clock(gap.by))
                         : "vanished by " + scene.clock(gap.by),
                *gap.after, gap.by);
    }
  }
  note_count(scene, "health_reporter_recoveries_total", is("reporter", "fw_fatal"), Cause::DeviceReset,
             Weight::Breaks, "recovered from a fatal firmware error");
  note_count(scene, "pcie_fatal_errors_total", "", Cause::CardFault, Weight::Breaks,
             "had a fatal PCIe error");
  note_count(scene, "pcie_nonfatal_errors_total", "", Cause::CardFault, Weight::Harms,
             "had an uncorrectable PCIe error");
}

}  // namespace rdmawatch::fleet
