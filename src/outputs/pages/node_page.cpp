#include "rdmawatch/outputs/node_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "frame.hpp"
#include "port_charts.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/diagnosis.hpp"
#include "rdmawatch/node/port_load.hpp"

namespace rdmawatch {
namespace {

constexpr Duration load_window = 1min;
constexpr Duration diagnosis_window = 5min;

template <typename T>
Html or_dash(const std::optional<T>& value, std::string (*format)(T)) {
  return value ? Html(format(*value)) : element("span", "–", "faint");
}

Severity worst_alert_of(const Diagnosis& diagnosis) {
  return diagnosis.alerts.empty() ? Severity::Info : diagnosis.alerts.front().severity;
}

// A link that is simply full is no fault.
bool needs_a_look(const Diagnosis& diagnosis) {
  return worst_alert_of(diagnosis) > Severity::Info ||
         (diagnosis.conclusion.trouble_class != "none" && diagnosis.conclusion.cause != "link_full");
}

std::string_view style_for(const Diagnosis& diagnosis) {
  if (worst_alert_of(diagnosis) > Severity::Info) return to_string(worst_alert_of(diagnosis));
  if (diagnosis.conclusion.cause == "unused_port") return "faint";
  return !needs_a_look(diagnosis) ? "ok" : diagnosis.conclusion.is_trouble() ? "info" : "unknown";
}

// The diagnosis has seen all the measurements, so its next step stands for those of the alerts.
Html diagnosis_card(const Diagnosis& diagnosis, const Html& charts) {
  const Conclusion& conclusion = diagnosis.conclusion;
  Html evidence;
  for (const Alert& alert : diagnosis.alerts) {
    const bool told =
        conclusion.basis ? conclusion.basis->key == alert.key : conclusion.summary == describe(alert);
    evidence += element("li", alert_line(alert) + (told ? "" : ". " + describe(alert)));
  }
  for (const Step& step : diagnosis.steps) {
    for (const Measurement& row : step.measurements) {
      if (row.outcome == Outcome::Trouble)
        evidence += element(
            "li",
            Html(fmt::format("{}: {}", row.name, row.text)) +
                element("span", row.threshold.empty() ? "" : " (limit: " + row.threshold + ")", "faint"));
    }
  }
  return fault_card(style_for(diagnosis),
                    unit_name(diagnosis.device, diagnosis.port) + ": " + conclusion.title(),
                    conclusion.summary, conclusion.next_step, element("ul", evidence) + charts);
}

class NodePage {
 public:
  NodePage(const NodeHealth& health, const NodePast& past, Instant now)
      : health_(health), past_(past), now_(now), diagnoses_(diagnose(health, {}, diagnosis_window, now)) {
    const std::vector<UnitId> charted = ports_to_chart(health);
    for (const Device* device : health.node().devices()) {
      for (const auto& [number, port] : device->ports) {
        const PortView view(*device, port, now.mono);
        if (std::ranges::count(charted, view.unit()) > 0)
          charts_[unit_name(device->entry.name, number)] =
              port_charts(view, health.node().workloads(), past, now.wall);
      }
    }
  }

  Html sections(const Verdict& verdict) const {
    return faults(verdict) + waiting_section(verdict) + ports() + charts() + growth() +
           timeline_section(past_.timeline);
  }

 private:
  Html charts_of(const Diagnosis& diagnosis) const {
    const auto found = charts_.find(unit_name(diagnosis.device, diagnosis.port));
    return found != charts_.end() ? found->second : Html();
  }

  Html faults(const Verdict& verdict) const {
    std::multimap<Severity, Html, std::greater<>> cards;
    std::set<AlertKey> shown;
    for (const Diagnosis& diagnosis : diagnoses_) {
      if (!needs_a_look(diagnosis)) continue;
      cards.emplace(worst_alert_of(diagnosis), diagnosis_card(diagnosis, charts_of(diagnosis)));
      for (const Alert& alert : diagnosis.alerts) shown.insert(alert.key);
    }
    for (const Alert& alert : verdict.alerts) {
      if (!shown.contains(alert.key))
        cards.emplace(alert.severity, fault_card(to_string(alert.severity), alert_line(alert),
                                                 describe(alert), alert.next_step));
    }
    Html content;
    for (const auto& [severity, card] : cards) content += card;
    const bool alerting = !cards.empty() && cards.begin()->first > Severity::Info;
    return content.empty() ? Html()
                           : section_element("faults", alerting ? "What is wrong" : "Worth a look", content);
  }

  Html ports() const {
    HtmlTable table({"[Port]", "[Diagnosis]", "[State]", "[Link]", "Received", "Sent", "Paused", "Pausing",
                     "ECN marks", "Used by"});
    for (const Device* device : health_.node().devices()) {
      for (const auto& [number, port] : device->ports) {
        const auto diagnosis = std::ranges::find_if(diagnoses_, [&, wanted = number](const Diagnosis& one) {
          return one.port == wanted && one.device == device->entry.name;
        });
        if (diagnosis != diagnoses_.end()) add_port(table, PortView(*device, port, now_.mono), *diagnosis);
      }
    }
    return section_element("ports", "Ports in the last minute", table.html("No RDMA devices."));
  }

  void add_port(HtmlTable& table, const PortView& view, const Diagnosis& diagnosis) const {
    const PortLoad load = load_of(view, load_window);
    const auto paused = [&](std::optional<double> PauseLoad::* way) {
      const auto worst = std::ranges::max_element(load.pauses, {}, way);
      if (worst == load.pauses.end()) return Html();
      return or_dash((*worst).*way, format_percent) +
             element("span", (*worst).*way > 0.0 && !worst->priority.empty() ? " on " + worst->priority : "",
                     "faint");
    };
    std::vector<std::string> users;
    for (const Workload& user : health_.node().workloads().on(view.unit(), WallTime::max(), WallTime::max()))
      users.push_back(to_string(user));
    const auto rate = view.status != nullptr ? view.status->rate() : std::nullopt;
    table.add(
        {unit_name(diagnosis.device, diagnosis.port), element("span", diagnosis.conclusion.title(), "mark"),
         view.status != nullptr ? describe_state(*view.status) : "unknown",
         fmt::format("{}{} {}", rate ? format_bit_rate(*rate) + " " : "",
                     to_string(view.port.info.link_layer), view.port.info.netdev),
         or_dash(load.received, format_bit_rate), or_dash(load.sent, format_bit_rate),
         paused(&PauseLoad::received), paused(&PauseLoad::sent),
         load.marked_share ? format_percent(*load.marked_share) : "", join_some(users, 2)},
        style_for(diagnosis));
  }

  Html charts() const {
    if (charts_.empty()) return {};
    Html ranges = "The last ";
    for (const ChartRange& range : chart_ranges)
      ranges += range.span == past_.courses.span()
                    ? element("strong", range.name) + " "
                    : element_with("a", {{"href", fmt::format("?last={}", range.name)}}, range.name) + " ";
    Html content = element(
        "p",
        ranges + element("span", "Dots mark events, and bars at the top are jobs. Point at a chart for more.",
                         "faint"));
    if (!past_.missing.empty())
      content += element("p", "The charts lack the stored history: " + past_.missing, "mark warning");
    for (const Diagnosis& diagnosis : diagnoses_) {
      const std::string name = unit_name(diagnosis.device, diagnosis.port);
      if (const Html drawn = charts_of(diagnosis); !drawn.empty() && !needs_a_look(diagnosis))
        content += disclosure("charts of " + name, name, drawn, diagnosis.conclusion.cause != "unused_port");
    }
    if (charts_.size() == most_charted_ports)
      content += element(
          "p",
          fmt::format("At most {} ports are drawn. 'rdmawatch history' has the others.", most_charted_ports),
          "faint");
    return section_element("charts", "Over time", content);
  }

  void add_growth(HtmlTable& table, const std::string& name, const UnitId& unit,
                  const CounterSet& counters) const {
    for (const auto& [key, series] : counters.series()) {
      const std::uint64_t grown =
          key.counter->has_baseline() ? health_.baseline().delta(unit, key, series) : 0;
      if (grown == 0) continue;
      const std::string counter =
          to_string(CounterName{key.counter, key.detail}) + (key.member.empty() ? "" : " on " + key.member);
      table.add({name,
                 element("span", counter, key.counter->kind == CounterKind::Error ? "mark warning" : ""),
                 (series.saturated ? "at least " : "") + format_quantity(key.counter->in_base_unit(grown)),
                 element("span", key.counter->help, "faint")});
    }
  }

  Html growth() const {
    const Baseline& baseline = health_.baseline();
    if (baseline.name.empty()) return {};
    HtmlTable table({"[Port]", "[Counter]", "Growth", "[Meaning]"});
    std::vector<std::string> blind;
    for (const Device* device : health_.node().devices()) {
      add_growth(table, device->entry.name, {device->id}, device->counters);
      const bool has_cable =
          !device->info || !std::ranges::all_of(device->info->ports, &PortInfo::is_stand_in);
      if (has_cable && !has_readable_counters(*device, now_.mono)) blind.push_back(device->entry.name);
      for (const auto& [number, port] : device->ports) {
        if (!port.info.is_stand_in())
          add_growth(table, unit_name(device->entry.name, number), {device->id, number}, port.counters);
      }
    }
    return section_element(
        "growth", "Growth since the baseline",
        element("p", Html(baseline.name + ", taken at ") + time_element(baseline.taken), "faint") +
            table.html(blind.empty() ? "No error or congestion counter has grown."
                                     : "Not known: no counter of " + join_some(blind) + " can be read."));
  }

  const NodeHealth& health_;
  const NodePast& past_;
  Instant now_;
  std::vector<Diagnosis> diagnoses_;
  std::map<std::string, Html> charts_;  // by the port's name
};

}  // namespace

std::vector<UnitId> ports_to_chart(const NodeHealth& health) {
  std::vector<UnitId> ports;
  for (const Device* device : health.node().devices()) {
    for (const auto& [number, port] : device->ports) {
      if (!port.info.is_stand_in()) ports.push_back({device->id, number});
    }
  }
  std::set<UnitId> alerting;
  for (const Alert& alert : health.alerts()) alerting.insert(alert.key.unit);
  std::ranges::stable_sort(ports, {}, [&](const UnitId& port) { return !alerting.contains(port); });
  ports.resize(std::min(ports.size(), most_charted_ports));
  return ports;
}

std::string render_node_page(const NodeHealth& health, const NodePast& past, Instant now, bool simulated) {
  const Verdict verdict = judge_node(health, now);
  return render_page(
      {.subject = health.host().name,
       .health = verdict.health,
       .headline = verdict.headline(),
       .notes = simulated ? element("p", "SIMULATED: these are not this machine's readings.", "mark warning")
                          : Html(),
       .made = now.wall},
      NodePage(health, past, now).sections(verdict),
      element_with("a", {{"href", "metrics"}}, "Metrics") + ", " +
          element_with("a", {{"href", "api/v1/diagnose"}}, "diagnosis as JSON") + ".");
}

}  // namespace rdmawatch
