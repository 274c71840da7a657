#include <fmt/format.h>

#include <algorithm>

#include "daemon_link.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/alert.hpp"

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

// A daemon of 0.1.0 does not say, and knew no comparisons that may be so on every node.
bool counts_as_own(const Json& alert) {
  if (alert.contains("own_fault")) return alert["own_fault"] == true;
  return is_own_fault(text_of(alert["rule"]),
                      parse_severity(text_of(alert["severity"])).value_or(Severity::Info),
                      alert["direction"] != "received");
}

std::string uppercase(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](char letter) { return static_cast<char>(std::toupper(letter)); });
  return text;
}

class Check final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("port", "PORT", port_,
                  "Only this device or port; with the fabric's socket, this host, switch or cable");
    options.value("--caller", "nagios|npd|slurm", caller_name_,
                  "Whose contract the line and the exit status follow (default: nagios)");
    options.value("--fail-on", "own-fault|warning|critical", fail_on_,
                  "For npd and slurm: a fault of this node's own, or the least status that counts as a "
                  "problem (default: critical)");
    options.flag("--ready", ready_,
                 "May a job start now? 0 for yes, 1 for a fault of this node's own, 3 otherwise");
    daemon_.declare_with_fallback(options);
  }

  Json report() override {
    const std::string name = lowercase(caller_name_.value_or("nagios"));
    caller_ = name == "slurm"                                    ? Caller::Slurm
              : name == "npd" || name == "node-problem-detector" ? Caller::NodeProblemDetector
                                                                 : Caller::Nagios;
    if (caller_ == Caller::Nagios && name != "nagios")
      throw CommandError("--caller must be nagios, npd or slurm", Exit::Usage);
    if (fail_on_ && fail_on_ != "warning" && fail_on_ != "critical" && fail_on_ != "own-fault")
      throw CommandError("--fail-on must be own-fault, warning or critical", Exit::Usage);
    if (ready_ && (port_ || fail_on_))
      throw CommandError("--ready is about the whole node, and takes no PORT or --fail-on", Exit::Usage);
    try {
      if (ready_) return daemon_.get("ready", {}, daemon_patience);
      Json report = daemon_.get_or_read("check", {{"port", port_}}, daemon_patience, own_reading);
      // A daemon that is there may know of faults that one short reading cannot show.
      if (report["status"] == "ok" && !report["daemon_error"].is_null()) {
        report["status"] = "unknown";
        report["summary"] = fmt::format("the daemon does not answer ({}); {}",
                                        text_of(report["daemon_error"]), text_of(report["summary"]));
      }
      return report;
    } catch (const CommandError& failure) {
      if (ready_) return {{"status", "unknown"}, {"summary", failure.what()}, {"ready", false}};
      return {{"status", "unknown"},   {"summary", failure.what()}, {"alerts", Json::array()},
              {"source", nullptr},     {"daemon_error", nullptr},   {"store", nullptr},
              {"store_error", nullptr}};
    }
  }

  bool marks_simulation() const override { return true; }

  void show(const Json& report) const override {
    std::string status = uppercase(text_of(report["status"]));
    std::string notes = report.value("simulated", false) ? " (SIMULATED)" : "";
    if (report.value("source", Json()) == "own_reading")
      notes +=
          report["store_error"].is_null() ? " (no daemon: own reading)" : " (no daemon, store unreadable)";
    std::string summary = printable(text_of(report["summary"]));
    if (ready_)
      return print_verbatim(
          fmt::format("rdmawatch {}{}: {}\n", report["ready"] == true ? "READY" : status, notes, summary));

    // The line becomes the reason of a drain, which must not change with every other alert.
    if (const auto faults = problems_in(report);
        caller_ != Caller::Nagios && fail_on_ == "own-fault" && !faults.empty()) {
      std::vector<std::string> names;
      names.reserve(faults.size());
      for (const Json& alert : faults)
        names.push_back(printable(text_of(alert["rule"]) + " " + text_of(alert["subject"])));
      status = uppercase(text_of(faults.front()["severity"]));
      summary = join_some(names, 2);
    } else if (caller_ != Caller::Nagios && faults.empty() && in_maintenance(report)) {
      status = "MAINTENANCE";
    }
    if (caller_ == Caller::NodeProblemDetector)
      return print_verbatim(cut_to(fmt::format("{}{}: {}", status, notes, summary), 79) + "\n");
    if (caller_ == Caller::Slurm)
      return print_verbatim(fmt::format("rdmawatch {}{}: {}\n", status, notes, summary));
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
    print_verbatim(fmt::format("RDMA {}{} - {}{}\n", status, notes, summary, figures));
  }

  static bool in_maintenance(const Json& report) {
    return !report.value("maintenance", Json::array()).empty();
  }

  std::vector<Json> problems_in(const Json& report) const {
    std::vector<Json> problems;
    // A probe's alert may well be the peer's fault, and one sick peer must not drain all who probe it.
    std::ranges::copy_if(report["alerts"], std::back_inserter(problems), [&](const Json& alert) {
      if (fail_on_ == "own-fault") return counts_as_own(alert);
      return alert.value("peer", Json()).is_null() &&
             (alert["severity"] == "critical" || (alert["severity"] == "warning" && fail_on_ == "warning"));
    });
    return problems;
  }

  Exit status_of(const Json& report) const override {
    const Json& status = report["status"];
    if (ready_ && status == "critical") return Exit::Failure;
    if (ready_ || status == "unknown" || caller_ == Caller::Nagios) return nagios_status(status);
    if (!problems_in(report).empty()) return Exit::Failure;
    // Neither drained nor resumed.
    const bool blind = fail_on_ == "own-fault" && !report.value("unread", Json::array()).empty();
    return in_maintenance(report) || blind ? Exit::Unknown : Exit::Success;
  }

  DaemonLink daemon_;
  std::optional<std::string> caller_name_;
  std::optional<std::string> fail_on_;
  std::optional<std::string> port_;
  bool ready_ = false;
  Caller caller_ = Caller::Nagios;
};

}  // namespace

void add_check(Options& root) {
  root.command("check", "One line and an exit status for Nagios, node-problem-detector or Slurm",
               "rdmawatch check --caller slurm", std::make_unique<Check>());
}

}  // namespace rdmawatch::cli
