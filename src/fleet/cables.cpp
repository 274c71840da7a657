#include "rdmawatch/fleet/cables.hpp"

#include <algorithm>
#include <cmath>

#include "cabling.hpp"
#include "rdmawatch/health/rules.hpp"

namespace rdmawatch::fleet {
namespace {

enum class Counts { Drops, BitErrors, DamagedPackets };
struct Source {
  std::string_view name;
  Counts counts;

  bool of_fabric() const { return name.starts_with("fabric_"); }
};

constexpr auto sources = std::to_array<Source>({
    {"port_link_downed_total", Counts::Drops},
    {"phy_link_down_events_total", Counts::Drops},
    {"netdev_carrier_losses_total", Counts::Drops},
    {"port_symbol_errors_total", Counts::BitErrors},
    {"phy_symbol_errors_total", Counts::BitErrors},
    {"port_receive_errors_total", Counts::DamagedPackets},
    {"phy_crc_errors_total", Counts::DamagedPackets},
    {"fabric_port_link_downed_total", Counts::Drops},
    {"fabric_port_symbol_errors_total", Counts::BitErrors},
    {"fabric_port_phy_effective_errors_total", Counts::BitErrors},
    {"fabric_port_receive_errors_total", Counts::DamagedPackets},
});

// A week of every port's samples is too much to read, so the server first samples it for the ports that
// matter.
class CableCensus {
 public:
  CableCensus(Inquiry& inquiry, Period period)
      : inquiry_(inquiry), period_(period), cabling_(inquiry, period, period.until) {}

  std::vector<CableRecord> run(std::size_t worst, std::size_t& with_trouble) {
    const std::vector<Series> alerts = cable_alerts();
    std::vector<std::pair<Source, std::vector<Series>>> grown;
    for (const Source& source : sources) grown.emplace_back(source, growth_of(source, alerts));
    Names nodes;
    Names guids;
    const auto learn = [&](const std::vector<Series>& all) {
      for (const Series& series : all)
        series["guid"].empty() ? nodes.insert(inquiry_.node_of(series)) : guids.insert(series["guid"]);
    };
    learn(alerts);
    for (const auto& [source, all] : grown) learn(all);
    cabling_.learn_fabric(guids);
    cabling_.learn_hosts_of_adapters();
    cabling_.learn_nodes(nodes);

    for (const auto& [source, all] : grown) {
      for (const Series& series : all) add(source, series);
    }
    for (const Series& alert : alerts) record_of(alert).alerts.insert(alert["rule"]);
    add_rates_and_states();
    std::vector<CableRecord> ranked;
    for (auto& [key, record] : records_) {
      if (record.score() > 0) ranked.push_back(std::move(record));
    }
    std::ranges::stable_sort(ranked, std::greater(), &CableRecord::score);
    with_trouble = ranked.size();
    ranked.resize(std::min(worst, ranked.size()));
    return ranked;
  }

 private:
  std::vector<Series> cable_alerts() {
    Names rules;
    for (const Rule& rule : builtin_rules()) {
      if (rule.about == About::Cable) rules.insert(rule.name);
    }
    const std::string alerts =
        inquiry_.metric("alert", among("rule", rules) + R"(,severity!="info",port!="")");
    return inquiry_.at(fmt::format("last_over_time({}{})", alerts, range_of(period_.length())),
                       period_.until);
  }

  // A selector for these ports, and perhaps for a few more of their owners'.
  std::string around(const std::vector<const Series*>& ports, bool of_fabric) const {
    std::map<std::string, Names> values;
    for (const std::string& label :
         of_fabric ? Names{"guid", "port"} : Names{inquiry_.node_label(), "device", "port"}) {
      Names& own = values[label];
      for (const Series* port : ports) {
        if ((*port)["guid"].empty() != of_fabric) own.insert((*port)[label]);
      }
    }
    std::string matchers;
    for (const auto& [label, own] : values) matchers += (matchers.empty() ? "" : ",") + among(label, own);
    return matchers;
  }

  // Each has a point for each day on which it grew.
  std::vector<Series> growth_of(const Source& source, const std::vector<Series>& alerts) {
    const std::string all = inquiry_.metric(source.name);
    const std::string sampled = sampled_range_of(period_.length());
    std::vector<Series> moved = inquiry_.at(fmt::format("changes({}{}) > 0", all, sampled), period_.until);
    // What is newer than the last of those samples.
    if (sampled != range_of(period_.length()))
      std::ranges::move(
          inquiry_.at(fmt::format("changes({}{}) > 0", all, range_of(period_.length() / 80)), period_.until),
          std::back_inserter(moved));
    // A restart may have hidden growth from the samples, but not from the daemon.
    std::map<std::string, std::vector<const Series*>> by_port;
    for (const auto* list : std::array<const std::vector<Series>*, 2>{&moved, &alerts}) {
      for (const Series& port : *list) {
        if (port["guid"].empty() != source.of_fabric())
          by_port[source.of_fabric() ? port["port"] : port["device"]].push_back(&port);
      }
    }
    const Duration::rep days = (period_.length() + 24h - 1ns) / 24h;
    const Duration day = period_.length() / days;
    std::vector<Series> grown;
    for (const auto& [port, owners] : by_port) {
      // Some servers count a new series from 0, which the second half rules out.
      const std::string counter =
          inquiry_.metric(source.name, around(owners, source.of_fabric())) + range_of(day);
      const std::string growth =
          fmt::format("increase({0}) > 0 and max_over_time({0}) > min_over_time({0})", counter);
      std::ranges::move(days == 1 ? inquiry_.at(growth, period_.until)
                                  : inquiry_.steps(growth, {period_.since + day, period_.until}, day),
                        std::back_inserter(grown));
    }
    return grown;
  }

  CableRecord& record_of(const Series& series) {
    const Place place = cabling_.place_of(series);
    seen_.push_back(&series);
    return records_.try_emplace(place.key(), CableRecord{place}).first->second;
  }

  std::size_t side_of(const Series& series) const {
    const Cabling::End end{series["guid"], series["port"]};
    return !cabling_.links().contains(end) || cabling_.is_near_end(end) ? 0 : 1;
  }

  // Several daemons and counters may have counted the same.
  void add(const Source& source, const Series& growth) {
    CableRecord& record = record_of(growth);
    const std::size_t side = side_of(growth);
    // A switch counts its hosts' reboots as drops.
    if (source.counts == Counts::Drops && side == 1 && !record.place.node.empty()) return;
    double sum = 0;
    for (const Point& point : growth.points) {
      sum += std::round(point.value);
      record.bad_days.insert((period_.until - point.at + 12h) / 24h);
    }
    CableRecord::End& end = record.ends.at(side);
    double& most = source.counts == Counts::Drops       ? record.drops
                   : source.counts == Counts::BitErrors ? end.bit_errors
                                                        : end.damaged_packets;
    most = std::max(most, sum);
  }

  void add_rates_and_states() {
    constexpr int samples = 500;
    const Duration step = std::max<Duration>(period_.length() / samples, 100ms);
    std::vector<Series> far_ends;
    for (const auto& [end, link] : cabling_.links()) {
      if (records_.contains(cabling_.of_end(end)->key()))
        far_ends.push_back({{{"guid", end.first}, {"port", end.second}}});
    }
    for (const Series& end : far_ends) seen_.push_back(&end);
    Names up;
    Names watched;
    for (const bool of_fabric : {false, true}) {
      const std::string prefix = of_fabric ? "fabric_" : "";
      const std::string matchers = around(seen_, of_fabric);
      // The rate has samples only while there is a link.
      const std::string rate = inquiry_.metric(prefix + "port_rate_bytes_per_second", matchers);
      for (const Series& bytes :
           inquiry_.at(fmt::format("sum_over_time({}[{}ms:{}ms]) * {}", rate, period_.length() / 1ms,
                                   step / 1ms, to_seconds(step)),
                       period_.until)) {
        const auto record = records_.find(cabling_.place_of(bytes).key());
        if (record == records_.end() || bytes.value() <= 0) continue;
        CableRecord::End& end = record->second.ends.at(side_of(bytes));
        end.counted = true;
        const double ratio = end.bit_errors / (8 * bytes.value());
        end.error_ratio = std::min(end.error_ratio.value_or(ratio), ratio);
        if (of_fabric) watched.insert(record->first);
      }
      if (of_fabric && inquiry_.at(inquiry_.metric("fabric_up") + " == 1", period_.until).empty())
        watched.clear();
      for (const Series& state : inquiry_.at(inquiry_.metric(prefix + "port_up", matchers), period_.until)) {
        const std::string key = cabling_.place_of(state).key();
        if (state.value() != 0) up.insert(key);
        if (const auto record = records_.find(key); record != records_.end())
          record->second.down |= state.value() == 0;
      }
    }
    for (auto& [key, record] : records_) record.down |= watched.contains(key) && !up.contains(key);
  }

  Inquiry& inquiry_;
  Period period_;
  Cabling cabling_;
  std::map<std::string, CableRecord> records_;
  std::vector<const Series*> seen_;
};

}  // namespace

// One point for a drop, for each tenfold of the errors, and for an alert; two for each further day; three if
// it has died.
double CableRecord::score() const {
  constexpr double harmless_ratio = 1e-16;
  double points = drops + static_cast<double>(alerts.size());
  for (const End& end : ends) {
    points += std::log10(1 + end.damaged_packets) +
              std::log10(1 + (end.error_ratio ? *end.error_ratio / harmless_ratio : end.bit_errors));
  }
  if (points == 0) return 0;
  return points + 2 * static_cast<double>(std::max<std::size_t>(bad_days.size(), 1) - 1) + (down ? 3 : 0);
}

CableRanking rank_cables(Prometheus& prometheus, const Settings& settings, Period period, std::size_t worst,
                         WallTime now) {
  Inquiry inquiry(prometheus, settings);
  require_data(inquiry, period, now);
  CableRanking ranking;
  ranking.cables = CableCensus(inquiry, period).run(worst, ranking.with_trouble);
  if (inquiry
          .at(fmt::format("count(last_over_time({}{}))", inquiry.metric("build_info"),
                          range_of(period.length() / 7)),
              period.since + period.length() / 7)
          .empty())
    ranking.not_seen.emplace_back("Prometheus has no data for the start of that period");
  ranking.partial = !inquiry.gaps().empty();
  ranking.not_seen.insert(ranking.not_seen.end(), inquiry.gaps().begin(), inquiry.gaps().end());
  return ranking;
}

}  // namespace rdmawatch::fleet
