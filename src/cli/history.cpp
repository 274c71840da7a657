#include <fmt/format.h>

#include <algorithm>

#include "daemon_link.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::cli {
namespace {

constexpr std::int64_t most_columns = 48;
// More steps than columns are fetched, so that a short past still fills the chart.
constexpr std::int64_t most_steps = 288;

// Quoted as CSV needs, and disarmed where a spreadsheet would run it as a formula.
std::string csv_field(const std::string& raw) {
  std::string text = printable(raw);
  if (text.find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",\";") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + "\"";
}

void show_csv(const Json& report) {
  print(
      "start,device,port,netdev,counter,detail,seconds,growth,mean_per_second,peak_per_second,alerting,"
      "simulated\n");
  for (const Json& series : report["series"]) {
    const Counter& counter = counter_of(series);
    const std::string subject = join(
        {csv_field(text_of(series["device"])), text_of(series["port"]), csv_field(series.value("netdev", "")),
         std::string(counter.name), csv_field(series.value(std::string(counter.detail_label), ""))},
        ",");
    for (const Json& point : series["points"]) {
      const auto seconds = point["seconds"].get<double>();
      print(fmt::format("{},{},{:g},{},{:.6g},{:.4g},{},{}\n", format_time(from_unix_seconds(point["start"])),
                        subject, seconds, text_of(point["growth"]), point["growth"].get<double>() / seconds,
                        point["peak_per_second"].get<double>(), text_of(point["alerting"]),
                        text_of(report["simulated"])));
    }
  }
}

std::vector<Cell> trend_row(const Json& series, std::int64_t since, std::int64_t step, std::int64_t columns) {
  std::vector<std::optional<double>> rates(columns);
  double growth = 0;
  double seconds = 0;
  double peak = 0;
  for (const Json& point : series["points"]) {
    const std::int64_t column =
        std::clamp<std::int64_t>((point["start"].get<std::int64_t>() - since) / step, 0, columns - 1);
    rates[column] =
        std::max(rates[column].value_or(0), point["growth"].get<double>() / point["seconds"].get<double>());
    growth += point["growth"].get<double>();
    seconds += point["seconds"].get<double>();
    peak = std::max(peak, point["peak_per_second"].get<double>());
  }
  const Counter& counter = counter_of(series);
  const Colour colour = counter.kind == CounterKind::Error && growth > 0 ? Colour::Yellow : Colour::Plain;
  return {{describe_series(series), colour},
          {sparkline(rates), colour},
          {format_quantity(growth)},
          {describe_speed(growth / seconds, counter)},
          {describe_speed(peak, counter)}};
}

class History final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("port", "PORT", port_, "A device or port (default: all)");
    options.values("counters,--counter", "COUNTER", counters_,
                   "Which counters (default: traffic, and every error or congestion counter that moved)");
    options.value("--since", "DURATION", since_, "How far back (default: 1d)");
    options.value("--step", "DURATION", step_, "A multiple of 5m (default: 5m, or what fits the terminal)");
    options.flag("--csv", csv_, "Print CSV");
    daemon_.declare(options);
  }

  Json report() override {
    const Duration past = duration_flag("--since", since_.value_or("1d"), 1s, 3650 * 24h);
    if (!step_ && !csv_ && !prints_json())
      step_ = format_duration(((past - 1ns) / history_step / most_steps + 1) * history_step);
    return daemon_.get("history", {{"port", port_},
                                   {"counters", join(counters_, "\n")},
                                   {"since", format_duration(past)},
                                   {"step", step_}});
  }

  bool marks_simulation() const override { return csv_; }

  void show(const Json& report) const override {
    if (csv_) return show_csv(report);
    const Json& all = report["series"];
    if (all.empty()) return print("No history yet.\n");
    // The chart begins where the data does.
    std::int64_t since = report["until"];
    for (const Json& series : all) since = std::min(since, series["points"][0]["start"].get<std::int64_t>());
    const std::int64_t steps =
        (report["until"].get<std::int64_t>() - since) / report["step_seconds"].get<std::int64_t>() + 1;
    const std::int64_t merged = (steps + most_columns) / (most_columns + 1);
    const std::int64_t step = merged * report["step_seconds"].get<std::int64_t>();
    print(fmt::format("From {}, {} to a column; each line has its own scale.\n",
                      format_time(WallTime(std::chrono::seconds(since))),
                      format_duration(std::chrono::seconds(step))));
    for (auto series = all.begin(); series != all.end();) {
      const std::string unit = unit_of(*series);
      Table table({"counter", "trend", ">growth", ">mean", ">peak"});
      for (; series != all.end() && unit_of(*series) == unit; ++series)
        table.add(trend_row(*series, since, step, (steps + merged - 1) / merged));
      print("\n" + paint(unit, Colour::Bold) + "\n" + table.text(2));
    }
  }

  DaemonLink daemon_;
  std::optional<std::string> port_;
  std::vector<std::string> counters_;
  std::optional<std::string> since_;
  std::optional<std::string> step_;
  bool csv_ = false;
};

}  // namespace

void add_history(Options& root) {
  root.command("history", "Draw how counters moved over the past weeks, or export it",
               "rdmawatch history mlx5_0/1 port_symbol_errors --since 30d", std::make_unique<History>());
}

}  // namespace rdmawatch::cli
