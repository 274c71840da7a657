#include <fmt/format.h>

#include <thread>

#include "local_reading.hpp"
#include "rdmawatch/outputs/readings_json.hpp"
#include "report.hpp"

namespace rdmawatch::cli {
namespace {

class ShowCounters final : public ReportCommand {
  void declare_own(Options& options) override {
    reading_.declare_ports(options);
    options.value("--interval", "DURATION", interval_,
                  "Read twice, this far apart, and show growth and rates");
    options.flag("--nonzero", nonzero_,
                 "Leave out counters that are 0, or with --interval those that did not grow");
    reading_.declare(options);
  }

  Json report() override {
    std::optional<Duration> interval;
    if (interval_) interval = duration_flag("--interval", *interval_, 10ms, 24h);
    reading_.read();
    if (interval) {
      std::this_thread::sleep_for(*interval);
      reading_.read();
    }
    Json report = counters_json(reading_.health(), {}, reading_.now().mono, interval.has_value());
    if (nonzero_) {
      left_out_ = std::erase_if(report["counters"].get_ref<Json::array_t&>(),
                                [&](const Json& entry) { return entry[interval ? "growth" : "value"] == 0; });
    }
    report["simulated"] = reading_.runtime().simulated;
    return report;
  }

  void show(const Json& report) const override {
    const Json& counters = report["counters"];
    if (counters.empty()) print(why_empty());
    for (auto entry = counters.begin(); entry != counters.end();) {
      const std::string unit = unit_of(*entry);
      print((entry == counters.begin() ? "" : "\n") + paint(unit, Colour::Bold) + "\n");
      Table table = interval_ ? Table({"counter", ">value", ">growth", ">rate"})
                              : Table({"counter", ">value", "driver's name"});
      std::string remarks;
      for (; entry != counters.end() && unit_of(*entry) == unit; ++entry) {
        table.add(row_of(*entry));
        remarks += remark_on(*entry);
      }
      print(table.text(2) + (remarks.empty() ? "" : "\n" + remarks));
    }
    for (const Json& problem : report["problems"]) {
      print(paint(fmt::format("Not read: {} {}: {}", text_of(problem["device"]), text_of(problem["source"]),
                              text_of(problem["message"])),
                  Colour::Yellow) +
            "\n");
    }
  }

  const char* why_empty() const {
    if (left_out_ > 0) return interval_ ? "No counter grew.\n" : "Every counter is 0.\n";
    return reading_.health().node().devices().empty() ? "No RDMA devices.\n" : "No counters to show.\n";
  }

  bool is_notable(const Json& entry) const {
    const Json& moved = entry[interval_ ? "growth" : "value"];
    return counter_of(entry).kind == CounterKind::Error && !moved.is_null() && moved != 0;
  }

  std::vector<Cell> row_of(const Json& entry) const {
    const Colour colour = is_notable(entry) ? (interval_ ? Colour::Red : Colour::Yellow) : Colour::Plain;
    const Cell name{describe_series(entry), colour};
    const Cell value{text_of(entry["value"]), colour};
    if (!interval_) return {name, value, {text_of(entry["raw_name"]), Colour::Faint}};
    if (entry["growth"].is_null()) return {name, value, {"-"}, {"-"}};
    return {name,
            value,
            {text_of(entry["growth"]), colour},
            {describe_speed(entry["per_second"], counter_of(entry)), colour}};
  }

  std::string remark_on(const Json& entry) const {
    if (entry["saturated"] == true)
      return wrap_item(
          describe_series(entry) + " is saturated: it is stuck at its maximum, so growth cannot be seen.",
          Colour::Yellow);
    return is_notable(entry)
               ? wrap_item(fmt::format("{}: {}", describe_series(entry), counter_of(entry).help))
               : "";
  }

  LocalReading reading_;
  std::optional<std::string> interval_;
  bool nonzero_ = false;
  std::size_t left_out_ = 0;
};

}  // namespace

void add_counters(Options& root) {
  root.command("counters", "Show hardware counters, and what the errors among them mean",
               "rdmawatch counters mlx5_0/1 --interval 5s --nonzero", std::make_unique<ShowCounters>());
}

}  // namespace rdmawatch::cli
