// What the fabric daemons saw: of the job's cables, its leaf switches and their uplinks, and higher up.
#include <algorithm>
#include <functional>

#include "../alerts.hpp"
#include "rdmawatch/health/rules.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

class FabricLook {
 public:
  FabricLook(Scene& scene, Cabling& cabling) : scene_(scene), inquiry_(scene.inquiry), cabling_(cabling) {}

  void run() {
    for (const auto& [end, link] : cabling_.links()) {
      const Place place = *cabling_.of_end(end);
      if (cabling_.is_switch(end.first) && scene_.nodes.contains(place.node) && scene_.concerns(place))
        leaves_.insert(end.first);
    }
    if (!find_daemons()) return;
    cabling_.learn_fabric(leaves_);
    Names guids;
    for (const auto& [end, link] : cabling_.links()) {
      if (cabling_.is_switch(end.first) || scene_.nodes.contains(cabling_.of_end(end)->node))
        guids.insert(end.first);
    }
    look_at_lost_links();
    const std::string matchers = among("guid", guids);
    each_moving("fabric_port_link_downed_total", matchers,
                [&](const Series& counter, const Place& place, Weight weight) {
                  note_drops(scene_, counter, place, weight);
                });
    each_moving("fabric_port_rate_bytes_per_second", among("guid", leaves_),
                [&](const Series& rate, const Place& place, Weight weight) {
                  note_slowing(scene_, rate, place, weight);
                });
    std::vector<std::string> names = error_counter_names();
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("port_"); });
    for (const std::string& name : names) {
      each_moving("fabric_" + name + "_total", matchers,
                  [&](const Series& counter, const Place& place, Weight weight) {
                    const auto [near, far] = place.ends();
                    if (weight != Weight::Note)
                      note_errors(scene_, counter, place, weight,
                                  cabling_.is_near_end({counter["guid"], counter["port"]}) ? near : far);
                  });
    }
    look_at_fabric_alerts();
  }

 private:
  static std::string daemon_of(const Series& series) { return series["job"] + " " + series["instance"]; }

  // Returns whether any of them knows the job's cables.
  bool find_daemons() {
    const auto infiniband = inquiry_.at(
        fmt::format("count(last_over_time({}{}))",
                    inquiry_.metric("port_info", scene_.own_nodes + R"(,link_layer=~"(?i)infiniband")"),
                    range_of(scene_.window.length())),
        scene_.window.until);
    const Names instances = inquiry_.values_of(
        "instance",
        fmt::format("last_over_time({}{})", inquiry_.metric("fabric_node_info", among("guid", leaves_)),
                    range_of(scene_.window.length())),
        scene_.window.until);
    bool saw_it = false;
    for (Series& sweeps :
         inquiry_.samples(inquiry_.metric("fabric_up", among("instance", instances)), scene_.window)) {
      const Duration step = (sweeps.points.back().at - sweeps.points.front().at) /
                            std::max<std::ptrdiff_t>(std::ssize(sweeps.points) - 1, 1);
      std::erase_if(sweeps.points, [](const Point& point) { return point.value == 0; });
      if (sweeps.points.empty()) continue;
      const auto next = std::ranges::lower_bound(
          sweeps.points, scene_.at - 2 * std::max(step, scene_.interval), {}, &Point::at);
      saw_it |= next != sweeps.points.end() && sweeps.points.front().at <= scene_.at &&
                next->at <= scene_.at + 2 * step;
      daemons_[daemon_of(sweeps)] = std::move(sweeps);
    }
    if (!saw_it && (!infiniband.empty() || !leaves_.empty()))
      scene_.not_seen.insert(
          "No fabric daemon watched these nodes' subnet at that time, so its switches and their uplinks are "
          "unchecked");
    // A site that has one counts on it.
    scene_.blind |= !saw_it && !leaves_.empty();
    return !daemons_.empty();
  }

  // Nothing if the job's traffic cannot have used it.
  std::optional<Weight> weight_at(const Cabling::End& end) const {
    const auto place = cabling_.of_end(end);
    if (!place) return std::nullopt;
    const std::string& far = cabling_.links().at(end).far.first;
    const bool at_leaf = leaves_.contains(end.first) || leaves_.contains(far);
    if (!place->node.empty())
      return scene_.nodes.contains(place->node) ? std::optional(Weight::Breaks)
             : at_leaf                          ? std::optional(Weight::Note)
                                                : std::nullopt;
    if (at_leaf) return leaves_.size() > 1 ? Weight::Breaks : Weight::Note;
    if (leaves_.size() == 1 || cabling_.has_hosts(end.first) || cabling_.has_hosts(far)) return std::nullopt;
    return Weight::Possible;
  }

  void each_moving(const std::string& name, const std::string& matchers,
                   const std::function<void(const Series&, const Place&, Weight)>& take) {
    for (const Series& series : inquiry_.moving(name, matchers, "guid", scene_.window)) {
      if (const auto weight = weight_at({series["guid"], series["port"]}))
        take(series, cabling_.place_of(series), *weight);
    }
  }

  // A port without a link has no series.
  void look_at_lost_links() {
    const std::string range = range_of(scene_.window.length());
    const std::string port_up = inquiry_.metric("fabric_port_up", among("guid", leaves_));
    const Names guids =
        inquiry_.values_of("guid",
                           fmt::format("sum_over_time({0}{1}) < on (job, instance) group_left () max by "
                                       "(job, instance) (sum_over_time({2}{1}))",
                                       port_up, range, inquiry_.metric("fabric_up")),
                           scene_.window.until);
    for (const Series& port :
         inquiry_.samples(inquiry_.metric("fabric_port_up", among("guid", guids)), scene_.window)) {
      const auto weight = weight_at({port["guid"], port["port"]});
      if (!weight || !daemons_.contains(daemon_of(port))) continue;
      const Place place = cabling_.place_of(port);
      const auto gaps = absences_of(port, daemons_.at(daemon_of(port)));
      const auto gap = std::ranges::find_if(gaps, [](const Absence& one) { return one.after.has_value(); });
      if (gap == gaps.end() || std::ranges::any_of(scene_.observations, [&](const Observation& seen) {
            return seen.cause == Cause::LinkDown && seen.place.key() == place.key();
          }))
        continue;
      scene_.add(Cause::LinkDown, *weight, place,
                 gap->back ? fmt::format("was down for about {} from {}", format_age(*gap->back - gap->by),
                                         scene_.clock(gap->by))
                           : "went down by " + scene_.clock(gap->by),
                 *gap->after, gap->by);
    }
  }

  std::optional<Weight> weight_of(const Series& alert, const Observation& seen, bool is_new) const {
    const bool critical = seen.severity == Severity::Critical;
    if (seen.cause == Cause::Subnet) return is_new && critical ? Weight::Possible : Weight::Note;
    if (!is_new) return std::nullopt;
    // Only a switch with hosts is critical.
    if (seen.cause == Cause::SwitchDown)
      return leaves_.contains(alert["guid"])   ? Weight::Breaks
             : critical || leaves_.size() == 1 ? Weight::Note
                                               : Weight::Possible;
    const auto weight = seen.cause != Cause::Other ? weight_at({alert["guid"], alert["port"]}) : std::nullopt;
    if (weight != Weight::Breaks) return weight == Weight::Note ? std::nullopt : weight;
    // The counters have told of drops and errors here.
    return critical && seen.cause != Cause::LinkDown ? Weight::Harms : Weight::Note;
  }

  // A switch's alert waits for a sweep and for its rule, while its links go at once.
  WallTime first_sign_of_death(const Place& dead, WallTime alerted) const {
    WallTime first = alerted;
    for (const Observation& seen : scene_.observations) {
      if (seen.cause == Cause::LinkDown && seen.place.touches(dead.switch_name) && seen.time > alerted - 90s)
        first = std::min(first, seen.time);
    }
    return first;
  }

  void look_at_fabric_alerts() {
    constexpr std::size_t most_switches = 100;
    std::vector<Series> alerts =
        inquiry_.samples(inquiry_.metric("alert", R"(check!="",severity!="info")"), scene_.window);
    std::erase_if(alerts, [&](const Series& alert) { return !daemons_.contains(daemon_of(alert)); });
    const auto is_new = [&](const Series& alert) {
      return alert.points.front().at > daemons_.at(daemon_of(alert)).points.front().at;
    };
    Names guids;
    for (const Series& alert : alerts) {
      if (is_new(alert) && !alert["port"].empty() && guids.size() < most_switches)
        guids.insert(alert["guid"]);
    }
    cabling_.learn_fabric(guids);
    // To tell a spine from another job's leaf.
    Names beyond;
    for (const Series& alert : alerts) {
      const auto link = cabling_.links().find({alert["guid"], alert["port"]});
      if (link != cabling_.links().end() && guids.contains(alert["guid"]) &&
          cabling_.is_switch(link->second.far.first))
        beyond.insert(link->second.far.first);
    }
    cabling_.learn_fabric(beyond);
    for (const Series& alert : alerts) {
      const Observation seen = observe_alert(alert, cabling_);
      const auto weight = weight_of(alert, seen, is_new(alert));
      if (!weight) continue;
      const WallTime first = alert.points.front().at;
      const std::string what =
          seen.cause == Cause::SwitchDown
              ? "was down by " + scene_.clock(first_sign_of_death(seen.place, first))
              : fmt::format("{} {} ({}) {} {}", is_new(alert) ? "raised" : "already had", seen.rule,
                            alert["check"], is_new(alert) ? "by" : "at", scene_.clock(first));
      Observation& added =
          scene_.add(weight == Weight::Note && seen.cause != Cause::SwitchDown ? Cause::Other : seen.cause,
                     *weight, seen.place, what, first - scene_.interval, first);
      added.rule = seen.rule;
      if (const Rule* rule = find_builtin_rule(seen.rule))
        added.earliest -= rule->defaults.hold + 2 * scene_.interval;
    }
  }

  Scene& scene_;
  Inquiry& inquiry_;
  Cabling& cabling_;
  Names leaves_;
  std::map<std::string, Series> daemons_;  // the scrapes at which each could see
};

}  // namespace

void look_at_fabric(Scene& scene, Cabling& cabling) {
  FabricLook(scene, cabling).run();
}

}  // namespace rdmawatch::fleet
