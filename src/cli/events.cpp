#include "daemon_link.hpp"
#include "period.hpp"

namespace rdmawatch::cli {
namespace {

class Events final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("port", "PORT", port_, "Only this device or port, under its present or an earlier name");
    period_.declare(options, "An age or a time (default: all that is kept)");
    options.value("--kind", "KIND", kind_,
                  "Only one of: device, link, inventory, reset, source, alert, transport, driver, operator, "
                  "daemon, workload");
    options.value("--limit", "N", limit_, "At most this many of the newest (default: 1000)");
    daemon_.declare(options);
  }

  Json report() override {
    return daemon_.get("events", {{"port", port_},
                                  {"since", period_.since_parameter()},
                                  {"until", period_.until_parameter()},
                                  {"kind", kind_},
                                  {"limit", limit_}});
  }

  void show(const Json& report) const override {
    if (report["events"].empty()) return print("No events.\n");
    const WallTime now = Instant::now().wall;
    Table table({"time", ">age", "port", "event"});
    for (const Json& event : report["events"]) {
      const WallTime at = time_of(event["time"]);
      table.add({{format_clock(at, now, Precision::Second)},
                 {format_distance(at, now), Colour::Faint},
                 {unit_of(event)},
                 {text_of(event["message"]), event["worrying"] == true ? Colour::Yellow : Colour::Plain}});
    }
    print(table.text());
  }

  DaemonLink daemon_;
  std::optional<std::string> port_;
  PeriodFlags period_;
  std::optional<std::string> kind_;
  std::optional<std::string> limit_;
};

}  // namespace

void add_events(Options& root) {
  root.command("events", "Show the timeline of link changes, resets, inventory changes and alerts",
               "rdmawatch events mlx5_0/1 --since 2d", std::make_unique<Events>());
}

}  // namespace rdmawatch::cli
