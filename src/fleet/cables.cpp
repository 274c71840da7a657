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

// Few ports have trouble. Those are found first, and only they are read in detail.
class CableCensus {
 public:
  CableCensus(Inquiry& inquiry, Period period)
      : inquiry_(inquiry), period_(period), cabling_(inquiry, period, {period.until}) {}

  std::vector<CableRecord> run(std::size_t worst, std::size_t& with_trouble) {
    const std::vector<Series> alerts = cable_alerts();
    std::vector<std::pair<Source, std::vector<Series>>> grown;
    grown.reserve(std::size(sources));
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
    add_earlier_serials();
    discount_excused_drops();
    std::vector<CableRecord> ranked;
    ranked.reserve(records_.size());
    for (auto& [key, record] : records_) ranked.push_back(std::move(record));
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

  // Matchers for just these ports: one set for each of the nodes' devices, or each of the fabric's port
  // numbers.
  std::vector<std::string> matchers_of(const std::vector<const Series*>& ports, bool of_fabric) const {
    const std::string owner = of_fabric ? "guid" : inquiry_.node_label();
    std::map<std::string, Names> owners;
    for (const Series* port : ports) {
      if ((*port)["guid"].empty() == of_fabric) continue;
      owners[is("port", (*port)["port"]) + (of_fabric ? "" : "," + is("device", (*port)["device"]))].insert(
          (*port)[owner]);
    }
    std::vector<std::string> all;
    all.reserve(owners.size());
    for (const auto& [port, names] : owners) all.push_back(port + "," + among(owner, names));
    return all;
  }

  // To find a change, the server reads every sample, even for a subquery. That takes about a second for each
  // 1,000 port-days.
  bool can_read_all() {
    constexpr double most_port_days = 5'000;
    double ports = 0;
    for (const char* name : {"port_up", "fabric_port_up"}) {
      for (const Series& count : inquiry_.at(fmt::format("count({})", inquiry_.metric(name)), period_.until))
        ports += count.value();
    }
    return ports * to_seconds(period_.length()) <= most_port_days * to_seconds(24h);
  }

  std::vector<Series> moved_of(const Source& source) {
    const std::string all = inquiry_.metric(source.name);
    if (reads_all_)
      return inquiry_.at(fmt::format("changes({}{}) > 0", all, range_of(period_.length())), period_.until);
    constexpr int looks = 8;
    std::map<decltype(Series::labels), std::multiset<double>> values;
    for (int look = 0; look < looks; ++look) {
      for (const Series& counter :
           inquiry_.at(all + " > 0", period_.until - period_.length() / (looks - 1) * look))
        values[counter.labels].insert(counter.value());
    }
    std::vector<Series> moved;
    for (const auto& [labels, seen] : values) {
      if (seen.count(*seen.begin()) < looks) moved.push_back({labels});
    }
    return moved;
  }

  // Each has a point for each day on which it grew.
  std::vector<Series> growth_of(const Source& source, const std::vector<Series>& alerts) {
    const std::vector<Series> moved = moved_of(source);
    // A restart may have hidden growth from those looks, but not from the daemon.
    std::vector<const Series*> ports;
    for (const auto* list : {&moved, &alerts}) {
      for (const Series& port : *list) ports.push_back(&port);
    }
    const Duration::rep days = (period_.length() + 24h - 1ns) / 24h;
    const Duration day = std::chrono::floor<std::chrono::milliseconds>(period_.length() / days);
    std::vector<Series> grown;
    for (const std::string& matchers : matchers_of(ports, source.of_fabric())) {
      // `increase` takes a fall from 3 to 1 for growth, and some servers count a new series from 0.
      const std::string counter = inquiry_.metric(source.name, matchers) + range_of(day);
      const std::string growth = fmt::format(
          "increase({0}) > 0 and changes({0}) > resets({0}) and max_over_time({0}) > min_over_time({0})",
          counter);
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
    std::erase_if(records_, [](const auto& record) { return record.second.score() == 0; });
    std::erase_if(seen_,
                  [&](const Series* port) { return !records_.contains(cabling_.place_of(*port).key()); });
    for (const auto& [end, link] : cabling_.links()) {
      if (records_.contains(cabling_.of_end(end)->key()))
        far_ends_.push_back({{{"guid", end.first}, {"port", end.second}}});
    }
    for (const Series& end : far_ends_) seen_.push_back(&end);
    const Names seeing =
        inquiry_.values_of("instance", inquiry_.metric("fabric_up") + " == 1", period_.until);
    Names up;
    Names watched;
    for (const bool of_fabric : {false, true}) {
      const std::string prefix = of_fabric ? "fabric_" : "";
      for (const std::string& matchers : matchers_of(seen_, of_fabric)) {
        for (const Series& bytes :
             capacity_of(inquiry_.metric(prefix + "port_rate_bytes_per_second", matchers))) {
          const auto record = records_.find(cabling_.place_of(bytes).key());
          if (record == records_.end() || bytes.value() <= 0) continue;
          CableRecord::End& end = record->second.ends.at(side_of(bytes));
          end.counted = true;
          const double ratio = end.bit_errors / (8 * bytes.value());
          end.error_ratio = std::min(end.error_ratio.value_or(ratio), ratio);
          if (of_fabric && seeing.contains(bytes["instance"])) watched.insert(record->first);
        }
        for (const Series& state :
             inquiry_.at(inquiry_.metric(prefix + "port_up", matchers), period_.until)) {
          const std::string key = cabling_.place_of(state).key();
          if (state.value() != 0) up.insert(key);
          if (const auto record = records_.find(key); record != records_.end())
            record->second.down |= state.value() == 0;
        }
      }
    }
    for (auto& [key, record] : records_) record.down |= watched.contains(key) && !up.contains(key);
  }

  // A cable is not to blame for the drops of its switch, or of announced work.
  void discount_excused_drops() {
    constexpr int steps = 1000;
    const Duration step =
        std::max<Duration>(std::chrono::ceil<std::chrono::seconds>(period_.length() / steps), 15s);
    const Period grid{period_.until - period_.length() / step * step, period_.until};
    // While it lasts, an excuse ends in the future.
    std::map<std::string, Series> excuses;
    for (Series& excuse :
         inquiry_.steps(fmt::format("max by (cable) (max_over_time(({0} - timestamp({0}))[{1}ms:{2}ms])) > 0",
                                    inquiry_.metric("excused_until_timestamp_seconds"), 2 * step / 1ms,
                                    std::min<Duration>(step / 3, 1min) / 1ms),
                        grid, step))
      excuses[excuse["cable"]] = std::move(excuse);
    std::map<std::string, std::vector<Point>> excused_at;
    std::vector<const Series*> ports;
    for (const auto& [key, record] : records_) {
      for (const std::string& id : excuses.empty() ? Names() : cabling_.ids_of(record.place)) {
        if (excuses.contains(id)) std::ranges::copy(excuses[id].points, std::back_inserter(excused_at[key]));
      }
    }
    std::ranges::copy_if(seen_, std::back_inserter(ports), [&](const Series* port) {
      return excused_at.contains(cabling_.place_of(*port).key());
    });
    std::map<std::string, double> excused;
    for (const Source& source : sources) {
      for (const std::string& matchers : source.counts == Counts::Drops
                                             ? matchers_of(ports, source.of_fabric())
                                             : std::vector<std::string>()) {
        for (const Series& drops :
             inquiry_.steps(fmt::format("{0} - {0} offset {1}ms > 0", inquiry_.metric(source.name, matchers),
                                        step / 1ms),
                            grid, step)) {
          const std::string key = cabling_.place_of(drops).key();
          double count = 0;
          // The fabric daemon learns of a dead switch a sweep later.
          for (const Point& drop : drops.points)
            count += std::ranges::any_of(excused_at[key],
                                         [&](const Point& excuse) {
                                           return excuse.at >= drop.at &&
                                                  excuse.at <= drop.at + std::max<Duration>(step, 1min);
                                         })
                         ? drop.value
                         : 0;
          excused[key] = std::max(excused[key], count);
        }
      }
    }
    for (auto& [key, record] : records_) {
      if (excused[key] == 0) continue;
      // One that stayed dead is on the list for that.
      record.drops = std::max(record.down ? 1.0 : 0.0, record.drops - excused[key]);
      if (record.drops > 0) continue;
      for (const RuleId id : {RuleId::PortDown, RuleId::PortFlapping, RuleId::LinkDowned})
        record.alerts.erase(rule_of(id).name);
    }
    std::erase_if(records_, [](const auto& entry) { return entry.second.score() == 0; });
  }

  // Lest a technician pull the new cable for the faults of the old.
  void add_earlier_serials() {
    for (const bool of_fabric : {false, true}) {
      for (const std::string& matchers : matchers_of(seen_, of_fabric)) {
        const std::string plugs = inquiry_.metric(of_fabric ? "fabric_cable_info" : "module_info", matchers);
        for (const Series& gone : inquiry_.at(
                 fmt::format(
                     "({0}) unless on (serial) {1} and ignoring (serial, vendor, part, standard, medium) {1}",
                     seen_within(plugs, period_.length()), plugs),
                 period_.until)) {
          if (const auto record = records_.find(cabling_.place_of(gone).key()); record != records_.end())
            record->second.earlier_serial = gone["serial"];
        }
      }
    }
  }

  // The bytes that the links could have carried. A rate has samples only while there is a link.
  std::vector<Series> capacity_of(const std::string& rate) {
    constexpr int samples = 500;
    const Duration step = std::max<Duration>(period_.length() / samples, 100ms);
    return inquiry_.at(fmt::format("sum_over_time({}[{}ms:{}ms]) * {}", rate, period_.length() / 1ms,
                                   step / 1ms, to_seconds(step)),
                       period_.until);
  }

  Inquiry& inquiry_;
  Period period_;
  Cabling cabling_;
  bool reads_all_ = can_read_all();
  std::map<std::string, CableRecord> records_;
  std::vector<Series> far_ends_;
  std::vector<const Series*> seen_;
};

// Samples that were spread over a week would miss a server's first minutes.
WallTime start_of_data(Inquiry& inquiry, Period period, WallTime now) {
  if (!inquiry.at(fmt::format("count({})", inquiry.metric("build_info")), period.since).empty())
    return period.since;
  require_data(inquiry, period, now);
  constexpr int steps = 500;
  const Duration step =
      std::max<Duration>(std::chrono::ceil<std::chrono::seconds>(period.length() / steps), 1min);
  const auto scraped =
      inquiry.steps(fmt::format("count(last_over_time({}{}))", inquiry.metric("build_info"), range_of(step)),
                    {period.until - period.length() / step * step, period.until}, step);
  return scraped.empty() ? period.since : scraped.front().points.front().at - step;
}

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
  require_node_label(inquiry, period.until);
  CableRanking ranking;
  if (const WallTime start = start_of_data(inquiry, period, now); start > period.since) {
    ranking.not_seen.push_back("Prometheus has no data before about " + format_clock(start, now));
    period.since = start;
  }
  ranking.cables = CableCensus(inquiry, period).run(worst, ranking.with_trouble);
  ranking.partial = !inquiry.gaps().empty();
  ranking.not_seen.insert(ranking.not_seen.end(), inquiry.gaps().begin(), inquiry.gaps().end());
  return ranking;
}

}  // namespace rdmawatch::fleet
