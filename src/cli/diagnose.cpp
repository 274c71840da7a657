#include <fmt/format.h>

#include <algorithm>

#include "daemon_link.hpp"
#include "period.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/queue_pairs.hpp"
#include "rdmawatch/service/worker_pool.hpp"

namespace rdmawatch::cli {
namespace {

constexpr Duration own_diagnosis_span = 5s;
constexpr const char* unlisted =
    "The queue pairs were too many or too slow to list. If UD is in use, its loss does not show as "
    "retransmits.";

std::string datagram_warning(const std::string& device, Guid guid, PortNumber port) {
  const auto pairs = list_queue_pairs(device, guid);
  if (!pairs) return pairs.error().code == E2BIG ? unlisted : "";
  const auto datagram = std::ranges::count_if(*pairs, [&](const QueuePair& pair) {
    return pair.unreliable_datagram && pair.process && (!pair.port || pair.port == port);
  });
  if (datagram == 0) return "";
  return fmt::format(
      "UD queue pairs in use: {}. UD never sends again, so its loss will not show as retransmits or sequence "
      "errors.",
      datagram);
}

// Listing queue pairs costs a driver query each, so it is this command that does it, not the daemon.
void warn_of_datagrams(Json& port) {
  const auto guid =
      port["node_guid"].is_null() ? std::nullopt : parse_unsigned(text_of(port["node_guid"]).substr(2), 16);
  if (!guid || port["port"].is_null()) return;
  // On a thread that is left behind if the device hangs.
  const auto found = std::make_shared<std::string>();
  WorkerPool worker(1);
  worker.submit([found, device = text_of(port["device"]), guid, number = port["port"].get<PortNumber>()] {
    *found = datagram_warning(device, Guid{*guid}, number);
  });
  const std::string warning = worker.wait_until_idle(3s) ? *found : unlisted;
  if (!warning.empty()) port["warnings"].push_back(warning);
}

Colour outcome_colour(const Json& outcome) {
  return outcome == "trouble" ? Colour::Red : outcome == "fine" ? Colour::Green : Colour::Faint;
}

void show_all_steps(const Json& steps) {
  Table table({"measure", "", "value", "limit", "usual"});
  for (const Json& step : steps) {
    table.add({{text_of(step["step"]) + ":", Colour::Bold}});
    for (const Json& measured : step["measurements"]) {
      table.add(
          {{text_of(measured["name"])},
           {text_of(measured["outcome"]), outcome_colour(measured["outcome"])},
           {text_of(measured["text"]), measured["outcome"] == "unmeasured" ? Colour::Faint : Colour::Plain},
           {text_of(measured["threshold"])},
           {text_of(measured["baseline"])}});
    }
  }
  if (!steps.empty()) print("\n" + table.text(2));
}

void show_evidence(const Json& steps) {
  std::vector<Json> rows;
  for (const Json& step : steps)
    std::ranges::copy_if(step["measurements"], std::back_inserter(rows),
                         [](const Json& row) { return row["outcome"] == "trouble"; });
  const bool has_usual =
      std::ranges::any_of(rows, [](const Json& row) { return !text_of(row["baseline"]).empty(); });
  Table table({"evidence", "value", "limit", has_usual ? "usual" : ""});
  for (const Json& row : rows)
    table.add({{text_of(row["name"])},
               {text_of(row["text"]), Colour::Red},
               {text_of(row["threshold"])},
               {text_of(row["baseline"])}});
  if (!rows.empty()) print("\n" + table.text(2));
}

Cell cause_of(const Json& port) {
  const bool alerting =
      std::ranges::any_of(port["alerts"], [](const Json& alert) { return alert["severity"] != "info"; });
  // A daemon of 0.1.0 gives no title.
  return {text_of(port.value("title", port["cause"])), port["class"] == "unknown"            ? Colour::Yellow
                                                       : port["class"] != "none" || alerting ? Colour::Red
                                                                                             : Colour::Green};
}

void show_conclusion(const Json& port) {
  const Cell cause = cause_of(port);
  const std::string kind =
      port["class"] == "none" || port["class"] == "unknown"
          ? ""
          : fmt::format(" ({}; {})", text_of(port["class"]),
                        port["physical"] == true ? "a physical fault" : "not a physical fault");
  print(fmt::format("{}  {}{}\n", paint(unit_of(port), Colour::Bold), paint(cause.text, cause.colour), kind));
  print(wrap(text_of(port["summary"]), 2) + wrap("Next: " + text_of(port["next_step"]), 2));
  if (!port.value("workloads", Json::array()).empty())
    print(wrap("Used by: " + join_some(port["workloads"].get<std::vector<std::string>>()), 2));
  for (const Json& warning : port["warnings"]) print(wrap("Warning: " + text_of(warning), 2, Colour::Yellow));
  for (const Json& alert : port["alerts"]) {
    print(wrap(fmt::format("Alert: {} ({}) since {}", text_of(alert["rule"]), text_of(alert["severity"]),
                           moment_of(alert["since"])),
               2));
  }
}

std::string coverage_of(const Json& ports, bool of_the_past) {
  const Duration window = from_seconds(ports[0]["window_seconds"]);
  Duration seen{};
  for (const Json& port : ports)
    seen = std::max(seen, from_seconds(port.value("seen_seconds", to_seconds(window))));
  std::string period = "the last " + format_age(window);
  if (of_the_past) {
    const WallTime now = Instant::now().wall;
    const WallTime until = time_of(ports[0]["until"]);
    period =
        fmt::format("the time from {} to {}", format_clock(until - window, now), format_clock(until, now));
  }
  // A window begins on a reading, and so is a little short.
  if (window - seen <= std::min<Duration>(window / 8, 45s)) return fmt::format("Measured over {}.", period);
  return fmt::format("The readings cover only {} of {}.", format_age(seen), period);
}

class Diagnose final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("port", "PORT", port_, "A device or port, such as mlx5_0/1 (default: all)");
    options.value("--window", "DURATION", window_,
                  "How far back to look (default: 5m; without a daemon, up to 5m are watched: 5s)");
    options.flag("--all", all_, "Show every measurement, not only those that support the cause");
    period_.declare(options, "An age or a time, in place of --window");
    daemon_.declare_with_fallback(options);
  }

  Json report() override {
    const auto window =
        window_ ? std::optional(duration_flag("--window", *window_, 1s, longest_window)) : std::nullopt;
    if (window && period_.since_parameter())
      throw CommandError("--window and --since exclude each other", Exit::Usage);
    Json report =
        daemon_.get_or_read("diagnose",
                            {{"port", port_},
                             {"since", period_.since_parameter()},
                             {"until", period_.until_parameter()},
                             {"window", window ? std::optional(format_duration(*window)) : std::nullopt}},
                            10s, window && *window <= history_step ? *window : own_diagnosis_span);
    if (report["simulated"] == false && !period_.until_parameter())
      std::ranges::for_each(report["ports"], warn_of_datagrams);
    return report;
  }

  void show(const Json& report) const override {
    const Json& ports = report["ports"];
    if (ports.empty())
      return print("No RDMA devices, so there is nothing to diagnose. '--demo' shows a simulated node.\n");
    if (report["source"] == "own_reading")
      print(
          paint(fmt::format("{} is a short reading of its own, {}.",
                            daemon_.tries_daemon() ? "No daemon answered, so this" : "This",
                            report["store"].is_null() ? "without the past" : "with the past from the store"),
                Colour::Yellow) +
          "\n\n");
    const auto in_full = [&](const Json& port) {
      return all_ || port_ || ports.size() == 1 || cause_of(port).colour != Colour::Green ||
             !port["warnings"].empty();
    };
    Table others({"", "", ""});
    for (const Json& port : ports) {
      if (!in_full(port)) {
        others.add({{unit_of(port), Colour::Bold}, cause_of(port), {text_of(port["summary"])}});
        continue;
      }
      show_conclusion(port);
      all_ ? show_all_steps(port["steps"]) : show_evidence(port["steps"]);
      print("\n");
    }
    print(others.text());
    if (!all_) print(paint("--all shows every measurement.", Colour::Faint) + "\n");
    if (report["source"] != "own_reading" || window_ || period_.since_parameter() ||
        period_.until_parameter())
      print(paint(coverage_of(ports, period_.until_parameter().has_value()), Colour::Faint) + "\n");
  }

  Exit status_of(const Json& report) const override {
    return report["ports"].empty() ? Exit::Failure : Exit::Success;
  }

  DaemonLink daemon_;
  std::optional<std::string> port_;
  std::optional<std::string> window_;
  PeriodFlags period_;
  bool all_ = false;
};

}  // namespace

void add_diagnose(Options& root) {
  root.command("diagnose", "Say what is wrong with a port, on what evidence, and what to do",
               "rdmawatch diagnose mlx5_0/1 --window 15m", std::make_unique<Diagnose>());
}

}  // namespace rdmawatch::cli
