#include <fmt/format.h>

#include <algorithm>

#include "metric_table.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/metrics.hpp"

namespace rdmawatch {
namespace {

constexpr std::string_view introduction = R"(# Metrics

<!-- Generated from the catalog. To update: RDMAWATCH_UPDATE=1 build/unit_tests "[docs]" -->

`/metrics` serves the Prometheus text format, version 0.0.4, with gzip when asked. Values are in base units.

- Readings are polled in the background, so a scrape reads no hardware. A failed reading, or one older than three
  intervals (at least 3 s), is withheld, and its `rdmawatch_source_up` is 0.
- A counter that a device lacks or cannot read has no series. No zero is ever made up.
- Counters carry the hardware's own value, so they agree with `perfquery` and Prometheus sees their resets. Prometheus
  holds about 16 significant digits; `rdmawatch counters` prints all of them.
- `rdmawatch_alert` and `rdmawatch_saturated` exist only while they are 1.

## State, identity and health

| Metric | Type | Labels | Meaning |
|---|---|---|---|
)";

constexpr std::string_view counters_heading = R"(
## Counters

Each has the labels `device` and `port`; one that a driver keeps for the whole device has no `port`. Those read by
ethtool add `netdev`. Counters of the kinds error and congestion also appear in `rdmawatch_baseline_delta`.
The fabric daemon serves the InfiniBand `port_*` counters as `rdmawatch_fabric_port_*`, with the labels `guid` and `port`.

| Metric | Kind | Extra label | Meaning |
|---|---|---|---|
)";

constexpr std::string_view spellings_heading = R"(
## Driver names

`#` stands for a digit from 0 to 7. A counter that sticks stops at its maximum and is then flagged in
`rdmawatch_saturated`; a fall is a reset. For one that wraps, a fall is a wrap unless the device was reset, or the
growth would exceed half the counter's range or what the link could have carried.
)";

std::string_view to_string(CounterKind kind) {
  constexpr auto names =
      std::to_array<std::string_view>({"traffic", "error", "congestion", "activity", "gauge", "untyped"});
  return names.at(static_cast<std::size_t>(kind));
}

std::string describe(const Spelling& row) {
  std::string text = row.width.may_be_64 ? "32 or 64 bits" : fmt::format("{} bits", row.width.bits);
  if (row.width.overflow == Overflow::Sticks) text += ", sticks";
  if (row.width.overflow == Overflow::Wraps && row.width.bits < 64) text += ", wraps";
  if (row.multiplier != 1) text += fmt::format(", times {}", row.multiplier);
  if (row.addend) text += ", summed";
  return text;
}

}  // namespace

std::string render_metrics_reference() {
  std::string text(introduction);
  for (const Metric& metric : metrics::table) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", metric.name, to_string(metric.type), metric.labels,
                        metric.help);
  }
  text += counters_heading;
  for (const Counter& counter : all_counters()) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", counter.metric_name(), to_string(counter.kind),
                        counter.detail_label, counter.help);
  }
  text += spellings_heading;
  for (const SpellingTable& table : all_spellings()) {
    text += fmt::format("\n### {}: {}\n\n| Name | Metric | Notes |\n|---|---|---|\n",
                        table.family.empty() ? "Any driver" : table.family, to_string(table.origin));
    for (const Spelling& row : table.rows) {
      text += fmt::format("| `{}` | `{}` | {} |\n", row.name, known_counter(row.counter).metric_name(),
                          describe(row));
    }
  }
  return text;
}

}  // namespace rdmawatch
