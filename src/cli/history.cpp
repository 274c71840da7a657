#include <fmt/format.h>

#include <algorithm>

#include "daemon_link.hpp"
#include "period.hpp"
#include "rdmawatch/base/fold.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/csv.hpp"

namespace rdmawatch::cli {
namespace {

// More steps than columns are fetched, so that a short past still fills the chart.
constexpr std::int64_t most_steps = 288;

std::int64_t unix_seconds_of(const Json& time) {
  return std::chrono::system_clock::to_time_t(time_of(time));
}

void show_csv(const Json& report) {
  print_verbatim(
      "start,device,port,netdev,counter,priority,name,seconds,growth,mean_per_second,peak_per_second,"
      "alerting,"
      "simulated\n");
  for (const Json& series : report["series"]) {
    std::vector<std::string> fields;
    for (const char* key : {"device", "port", "netdev", "counter", "priority", "name"})
      fields.push_back(csv_field(text_of(series.value(key, Json()))));
    const std::string subject = join(fields, ",");
    for (const Json& point : series["points"]) {
      const auto seconds = point["seconds"].get<double>();
      print_verbatim(fmt::format("{},{},{:g},{},{:.6g},{:.4g},{},{}\n", text_of(point["start"]), subject,
                                 seconds, text_of(point["growth"]), point["growth"].get<double>() / seconds,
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
        std::clamp<std::int64_t>((unix_seconds_of(point["start"]) - since) / step, 0, columns - 1);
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

// What the names and the three figures leave.
std::int64_t columns_for_trends(const Json& all) {
  constexpr std::int64_t figures = 38;
  std::int64_t name = 0;
  for (const Json& series : all)
    name = std::max(name, static_cast<std::int64_t>(widest_word(describe_series(series))));
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(terminal_columns()) - name - figures, 12, 49);
}

class History final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("port", "PORT", port_, "A device or port (default: all)");
    options.values("counters", "COUNTER", counters_,
                   "Which counters (default: traffic, and every error or congestion counter that moved)");
    options.values("--counter", "COUNTER", flagged_counters_, "Names counters without naming a port");
    period_.declare(options, "An age or a time (default: a day before --until)");
    options.value("--step", "DURATION", step_, "A multiple of 5m (default: 5m, or what fits the terminal)");
    options.flag("--csv", csv_, "Print CSV");
    daemon_.declare(options);
  }

  Json report() override {
    if (csv_ && prints_json()) throw CommandError("--csv and --json exclude each other", Exit::Usage);
    counters_.insert(counters_.end(), flagged_counters_.begin(), flagged_counters_.end());
    const auto [since, until] = period_.resolve(24h, Instant::now().wall);
    const Duration past = until - since;
    if (!step_ && !csv_ && !prints_json())
      step_ = format_duration(((past - 1ns) / history_step / most_steps + 1) * history_step);
    return daemon_.get("history", {{"port", port_},
                                   {"counters", join(counters_, ",")},
                                   {"since", period_.since_parameter()},
                                   {"until", period_.until_parameter()},
                                   {"step", step_}});
  }

  bool marks_simulation() const override { return csv_; }

  void show(const Json& report) const override {
    if (csv_) return show_csv(report);
    const Json& all = report["series"];
    if (all.empty())
      return print(period_.until_parameter() ? "No history of that time.\n" : "No history yet.\n");
    // The chart begins where the data does.
    const std::int64_t until = unix_seconds_of(report["until"]);
    std::int64_t since = until;
    for (const Json& series : all) since = std::min(since, unix_seconds_of(series["points"][0]["start"]));
    const std::int64_t steps = (until - since) / report["step_seconds"].get<std::int64_t>() + 1;
    const std::int64_t most_columns = columns_for_trends(all);
    const std::int64_t merged = (steps + most_columns - 1) / most_columns;
    const std::int64_t step = merged * report["step_seconds"].get<std::int64_t>();
    print(fmt::format("From {}. A column is {}. Each line has its own scale.\n",
                      format_moment(WallTime(std::chrono::seconds(since)), Instant::now().wall),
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
  std::vector<std::string> flagged_counters_;
  PeriodFlags period_;
  std::optional<std::string> step_;
  bool csv_ = false;
};

}  // namespace

void add_history(Options& root) {
  root.command("history", "Draw how counters moved over the past weeks, or export it",
               "rdmawatch history mlx5_0/1 port_symbol_errors --since 30d", std::make_unique<History>());
}

}  // namespace rdmawatch::cli
