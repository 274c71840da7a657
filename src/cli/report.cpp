#include "report.hpp"

namespace rdmawatch::cli {

void ReportCommand::declare(Options& options) {
  declare_own(options);
  options.flag("--json", json_, "Print JSON");
}

Exit ReportCommand::run() {
  const Json result = report();
  if (json_) {
    show_json(result);
  } else {
    if (result.value("simulated", false) && !marks_simulation())
      print(paint("SIMULATED: these are not this machine's readings.", Colour::Yellow) + "\n\n");
    show(result);
    for (const Json& advice : result.value("advice", Json::array()))
      print("\n" + paint("Note: " + text_of(advice) + ".", Colour::Faint) + "\n");
  }
  return status_of(result);
}

Colour colour_of(const Json& status) {
  if (status == "critical") return Colour::Red;
  return status == "ok" ? Colour::Green : status == "info" ? Colour::Plain : Colour::Yellow;
}

Exit nagios_status(const Json& status) {
  if (status == "unknown") return Exit::Unknown;
  return status == "critical" ? Exit::Critical : status == "warning" ? Exit::Warning : Exit::Success;
}

void print_cleared(const Json& alerts) {
  for (const Json& alert : alerts)
    print(
        fmt::format("Cleared {} on {}.\n", paint(text_of(alert["rule"])), paint(text_of(alert["subject"]))));
}

const Counter& counter_of(const Json& entry) {
  if (const Counter* counter = find_counter(text_of(entry.at("counter")))) return *counter;
  throw CommandError("the daemon knows a counter that this command does not; use the same release for both",
                     Exit::Failure);
}

std::string describe_series(const Json& entry) {
  const Counter& counter = counter_of(entry);
  std::string text(counter.name);
  if (const std::string label(counter.detail_label); !entry.value(label, Json()).is_null())
    text += " " + label + "=" + text_of(entry[label]);
  if (!entry.at("netdev").is_null()) text += " (" + text_of(entry["netdev"]) + ")";
  return text;
}

std::string describe_speed(double per_second, const Counter& counter) {
  if (counter.name.ends_with("_bytes")) return format_bit_rate(BitRate::from_bytes_per_second(per_second));
  return counter.name.ends_with("_seconds") ? format_percent(per_second) : format_quantity(per_second) + "/s";
}

WallTime time_of(const Json& time) {
  const auto moment = parse_moment(text_of(time), {});
  if (!moment)
    throw CommandError("the daemon's answer is not understood: " + time.dump() + " is no time",
                       Exit::Failure);
  return *moment;
}

std::string moment_of(const Json& time) {
  return format_moment(time_of(time), Instant::now().wall);
}

std::string unit_of(const Json& entry) {
  return text_of(entry.at("device")) + (entry.at("port").is_null() ? "" : "/" + text_of(entry.at("port")));
}

}  // namespace rdmawatch::cli
