#include <fmt/format.h>

#include <algorithm>

#include "daemon_link.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::cli {
namespace {

// Both fit node-problem-detector's 5 s, even with a stalled daemon and a hung device.
constexpr Duration daemon_patience = 1500ms;
constexpr Duration own_reading = 1s;

enum class Caller { Nagios, NodeProblemDetector, Slurm };

std::string cut_to(std::string line, std::size_t bytes) {
  if (line.size() <= bytes) return line;
  std::size_t end = bytes - 3;
  while ((line[end] & 0xc0) == 0x80) --end;
  return line.substr(0, end) + "...";
}

class Check final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("--caller", "nagios|npd|slurm", caller_name_,
                  "Whose contract the line and the exit status follow (default: nagios)");
    options.value("--fail-on", "warning|critical", fail_on_,
                  "For npd and slurm: the least status that counts as a problem (default: critical)");
    daemon_.declare_with_fallback(options);
  }

  Json report() override {
    const std::string name = lowercase(caller_name_.value_or("nagios"));
    caller_ = name == "slurm"                                    ? Caller::Slurm
              : name == "npd" || name == "node-problem-detector" ? Caller::NodeProblemDetector
                                                                 : Caller::Nagios;
    if (caller_ == Caller::Nagios && name != "nagios")
      throw CommandError("--caller must be nagios, npd or slurm", Exit::Usage);
    if (fail_on_ && fail_on_ != "warning" && fail_on_ != "critical")
      throw CommandError("--fail-on must be warning or critical", Exit::Usage);
    try {
      Json report = daemon_.get_or_read("check", {}, daemon_patience, own_reading);
      // A daemon that is there may know of faults that one short reading cannot show.
      if (report["status"] == "ok" && !report["daemon_error"].is_null()) {
        report["status"] = "unknown";
        report["summary"] = fmt::format("the daemon does not answer ({}); {}",
                                        text_of(report["daemon_error"]), text_of(report["summary"]));
      }
      return report;
    } catch (const CommandError& failure) {
      return {{"status", "unknown"},   {"summary", failure.what()}, {"alerts", Json::array()},
              {"source", nullptr},     {"daemon_error", nullptr},   {"store", nullptr},
              {"store_error", nullptr}};
    }
  }

  bool marks_simulation() const override { return true; }

  void show(const Json& report) const override {
    std::string status = text_of(report["status"]);
    std::ranges::transform(status, status.begin(),
                           [](char letter) { return static_cast<char>(std::toupper(letter)); });
    std::string notes = report.value("simulated", false) ? " (SIMULATED)" : "";
    if (report["source"] == "own_reading")
      notes +=
          report["store_error"].is_null() ? " (no daemon: own reading)" : " (no daemon, store unreadable)";
    std::string summary = printable(text_of(report["summary"]));

    if (caller_ == Caller::NodeProblemDetector)
      return print(cut_to(fmt::format("{}{}: {}", status, notes, summary), 79) + "\n");
    if (caller_ == Caller::Slurm) return print(fmt::format("rdmawatch {}{}: {}\n", status, notes, summary));
    const auto count = [&](const char* severity) {
      return std::ranges::count_if(report["alerts"],
                                   [&](const Json& alert) { return alert["severity"] == severity; });
    };
    if (count("critical") + count("warning") == 1)
      summary += ": " + printable(text_of(report["alerts"][0]["message"]));
    // A bar would start the performance data.
    std::ranges::replace(summary, '|', '/');
    const std::string figures =
        !report.contains("ports")
            ? ""
            : fmt::format(" | ports_up={};;;0;{} critical={} warning={}", text_of(report["ports_up"]),
                          text_of(report["ports"]), count("critical"), count("warning"));
    print(fmt::format("RDMA {}{} - {}{}\n", status, notes, summary, figures));
  }

  Exit status_of(const Json& report) const override {
    const Json& status = report["status"];
    if (status == "unknown" || caller_ == Caller::Nagios) return nagios_status(status);
    // A probe's alert may well be the peer's fault, and one sick peer must not drain all who probe it.
    const bool failed = std::ranges::any_of(report["alerts"], [&](const Json& alert) {
      return alert.value("peer", Json()).is_null() &&
             (alert["severity"] == "critical" || (alert["severity"] == "warning" && fail_on_ == "warning"));
    });
    return failed ? Exit::Failure : Exit::Success;
  }

  DaemonLink daemon_;
  std::optional<std::string> caller_name_;
  std::optional<std::string> fail_on_;
  Caller caller_ = Caller::Nagios;
};

}  // namespace

void add_check(Options& root) {
  root.command("check", "One line and an exit status for Nagios, node-problem-detector or Slurm",
               "rdmawatch check --caller slurm", std::make_unique<Check>());
}

}  // namespace rdmawatch::cli
