#include "rdmawatch/outputs/status_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/node/port_load.hpp"
#include "rdmawatch/outputs/html.hpp"

namespace rdmawatch {
namespace {

constexpr Duration load_window = 1min;

template <typename T>
Html or_dash(const std::optional<T>& value, std::string (*format)(T)) {
  return value ? Html(format(*value)) : element("span", "–", "faint");
}

// Bars on the scale of what the link can carry in both directions, so that ports can be compared.
Html sparkline(const PortView& view) {
  constexpr int slices = 15;
  constexpr double height = 20;
  const auto rates = recent_throughput(view, 2min, slices);
  const double full = std::max({std::ranges::max(rates).value_or(0),
                                2 * view.port.last_rate.value_or(BitRate{}).bytes_per_second(), 1.0});
  std::string bars;
  for (int slice = 0; slice < slices; ++slice) {
    if (!rates[slice]) continue;
    const double bar = std::max(1.0, *rates[slice] / full * height);
    bars +=
        fmt::format(R"(<rect x="{}" y="{:.1f}" width="7" height="{:.1f}"/>)", 8 * slice, height - bar, bar);
  }
  return Html::trusted(
      fmt::format(R"(<svg width="{}" height="{}" role="img" aria-label="throughput">{}</svg>)", 8 * slices,
                  height, bars));
}

Html alerts_section(const std::vector<Alert>& alerts, WallTime now) {
  Html content;
  for (const Alert& alert : alerts) {
    Html article = element("strong", fmt::format("{}: {} on {}", to_string(alert.severity), alert.key.rule,
                                                 describe_subject(alert)));
    article += element("span",
                       fmt::format(" for {}, since {}", format_age(std::max(now - alert.since, Duration())),
                                   format_time(alert.since)),
                       "faint");
    article += element("p", describe(alert));
    if (!alert.next_step.empty()) article += element("p", "Next: " + alert.next_step, "faint");
    content += element("article", article, to_string(alert.severity));
  }
  return content;
}

void add_growth(Html& rows, const std::string& name, const UnitId& unit, const CounterSet& counters,
                const Baseline& baseline) {
  for (const auto& [key, series] : counters.series()) {
    const std::uint64_t growth =
        key.counter->has_baseline() && !baseline.name.empty() ? baseline.delta(unit, key, series) : 0;
    if (growth == 0) continue;
    const std::string counter =
        to_string(CounterName{key.counter, key.detail}) + (key.member.empty() ? "" : " on " + key.member);
    rows +=
        table_row({name, element("span", counter, key.counter->kind == CounterKind::Error ? "warning" : ""),
                   (series.saturated ? "at least " : "") + format_quantity(key.counter->in_base_unit(growth)),
                   element("span", key.counter->help, "faint")});
  }
}

Html port_sections(const NodeHealth& health, MonoTime now) {
  Html ports;
  Html pauses;
  Html growth;
  std::vector<std::string> blind;
  for (const Device* device : health.node().devices()) {
    add_growth(growth, device->entry.name, {device->id}, device->counters, health.baseline());
    const bool has_cable = !device->info || !std::ranges::all_of(device->info->ports, &PortInfo::is_stand_in);
    if (has_cable && !has_readable_counters(*device, now)) blind.push_back(device->entry.name);
    for (const auto& [number, port] : device->ports) {
      if (port.info.is_stand_in()) continue;
      const PortView view(*device, port, now);
      const PortLoad load = load_of(view, load_window);
      const std::string name = unit_name(device->entry.name, number);
      const char* style = !view.up().has_value() ? "unknown"
                          : *view.up()           ? "ok"
                          : port.carries_rdma    ? "critical"
                                                 : "faint";
      ports += table_row(
          {name, fmt::format("{} {}", to_string(port.info.link_layer), port.info.netdev),
           element("span", view.status != nullptr ? describe_state(*view.status) : "unknown", style),
           or_dash(view.status != nullptr ? view.status->rate() : std::nullopt, format_bit_rate),
           or_dash(load.received, format_bit_rate), or_dash(load.sent, format_bit_rate),
           or_dash(load.marked_share, format_percent), sparkline(view)});
      for (const PauseLoad& pause : load.pauses) {
        if (pause.received <= 0.0 && pause.sent <= 0.0) continue;
        pauses += table_row({name, pause.netdev, pause.priority.empty() ? "all (link pause)" : pause.priority,
                             or_dash(pause.received, format_percent), or_dash(pause.sent, format_percent)});
      }
      add_growth(growth, name, view.unit(), port.counters, health.baseline());
    }
  }
  const Baseline& baseline = health.baseline();
  Html sections = table_section(
      "Ports", {"Port", "Link", "State", "Rate", "Received", "Sent", "ECN marks", "Last 30 minutes"}, ports,
      "No RDMA devices.");
  sections += table_section("Time paused in the last minute",
                            {"Port", "Netdev", "Priority", "By the network", "By this host"}, pauses,
                            "No pause time was counted.");
  if (baseline.name.empty()) return sections;
  sections += table_section(
      fmt::format("Growth since the baseline {} ({})", baseline.name, format_time(baseline.taken)),
      {"Port", "Counter", "Growth", "Meaning"}, growth,
      blind.empty() ? "No error or congestion counter has grown."
                    : "Not known: no counter of " + join_some(blind) + " can be read.");
  return sections;
}

}  // namespace

std::string render_status_page(const NodeHealth& health, const std::vector<Event>& timeline, Instant now,
                               bool simulated) {
  const Verdict verdict = judge_node(health, now);
  const std::string title = fmt::format("{}: {}", health.host().name, to_string(verdict.health));
  Html page = element("h1", title, to_string(verdict.health));
  page += element("p", verdict.headline());
  if (simulated) page += element("p", "SIMULATED: these are not this machine's readings.", "warning");
  page += alerts_section(verdict.alerts, now.wall);
  page += port_sections(health, now.mono);

  Html events;
  for (const Event& event : std::views::reverse(timeline)) {
    events += table_row({format_time(event.at), unit_name(event.device, event.unit.port),
                         element("span", event.message, event.worrying ? "" : "faint")});
  }
  page += table_section("Timeline", {"Time", "Port", "Event"}, events, "No events.");
  Html footer = fmt::format("rdmawatch {}, at {}. ", version(), format_time(now.wall));
  footer += Html::trusted(R"(<a href="metrics">Metrics</a>, <a href="api/v1/diagnose">diagnosis</a>.)");
  page += element("footer", footer, "faint");
  return html_page(title, page, Refresh::Periodically);
}

}  // namespace rdmawatch
