#include <fmt/format.h>

#include "daemon_link.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/work_plan.hpp"

namespace rdmawatch::cli {
namespace {

std::optional<std::string> as_lines(const std::vector<std::string>& ports) {
  return ports.empty() ? std::nullopt : std::optional(join(ports, "\n"));
}

class StartMaintenance final : public ReportCommand {
  void declare_own(Options& options) override {
    options.values(
        "port", "PORT", ports_,
        "Ports or devices; with the fabric's socket, hosts, switches or their ports (default: everything)");
    options.required("--for", "DURATION", duration_, "After which it ends by itself; at most 30d");
    options.required("--reason", "TEXT", reason_, "For the timeline");
    daemon_.declare_for_change(options);
  }

  Json report() override {
    return daemon_.post("maintenance/start",
                        {{"port", as_lines(ports_)},
                         {"for", format_duration(duration_flag("--for", duration_, 1s, WorkPlan::longest))},
                         {"reason", reason_},
                         {"by", operator_name()}});
  }

  void show(const Json& report) const override {
    for (const Json& work : report["started"])
      print(paint(fmt::format("Maintenance on {} until {}.", text_of(work["subject"]),
                              moment_of(work["end"]))) +
            "\n");
    print("It raises no alerts meanwhile. What is still broken at the end alerts then.\n");
  }

  DaemonLink daemon_;
  std::vector<std::string> ports_;
  std::string duration_;
  std::string reason_;
};

class EndMaintenance final : public ReportCommand {
  void declare_own(Options& options) override {
    options.values("port", "PORT", ports_, "As it was started (default: all maintenance)");
    daemon_.declare_for_change(options);
  }

  Json report() override {
    return daemon_.post("maintenance/end", {{"port", as_lines(ports_)}, {"by", operator_name()}});
  }

  void show(const Json& report) const override {
    if (report["ended"].empty()) print("There was no such maintenance.\n");
    for (const Json& work : report["ended"])
      print(paint(fmt::format("Ended the maintenance on {}.", text_of(work["subject"]))) + "\n");
  }

  DaemonLink daemon_;
  std::vector<std::string> ports_;
};

class ListMaintenance final : public ReportCommand {
  void declare_own(Options& options) override { daemon_.declare_for_change(options); }

  Json report() override { return daemon_.get("maintenance"); }

  void show(const Json& report) const override {
    if (report["maintenance"].empty()) return print("No maintenance.\n");
    Table table({"on", "since", "until", "by", "reason"});
    for (const Json& work : report["maintenance"])
      table.add({{text_of(work["subject"])},
                 {moment_of(work["start"])},
                 {moment_of(work["end"])},
                 {text_of(work["by"])},
                 {text_of(work["reason"])}});
    print(table.text());
  }

  DaemonLink daemon_;
};

}  // namespace

void add_maintenance(Options& root) {
  constexpr const char* example = "rdmawatch maintenance start mlx5_3/1 --for 2h --reason 'cable swap'";
  Options group = root.group("maintenance", "Announce work, so that it pages nobody", example);
  group.command("start", "Start maintenance, or change its end and reason", example,
                std::make_unique<StartMaintenance>());
  group.command("end", "End maintenance before its time", "rdmawatch maintenance end mlx5_3/1",
                std::make_unique<EndMaintenance>());
  group.command("list", "Show what is in maintenance", "rdmawatch maintenance list",
                std::make_unique<ListMaintenance>());
}

}  // namespace rdmawatch::cli
