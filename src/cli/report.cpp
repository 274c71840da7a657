#include "report.hpp"

namespace rdmawatch::cli {

void ReportCommand::declare(Options& options) {
  declare_own(options);
  options.flag("--json", json_, "Print JSON");
}

Exit ReportCommand::run() {
  const Json result = report();
  if (json_) {
    print(to_text(result));
  } else {
    if (result.value("simulated", false) && !marks_simulation())
      print(paint("SIMULATED: these are not this machine's readings.", Colour::Yellow) + "\n\n");
    show(result);
    for (const Json& advice : result.value("advice", Json::array()))
      print("\n" + paint("Note: " + text_of(advice) + ".", Colour::Faint) + "\n");
  }
  return status_of(result);
}

std::string text_of(const Json& value) {
  if (value.is_null()) return {};
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string unit_of(const Json& entry) {
  return text_of(entry.at("device")) + (entry.at("port").is_null() ? "" : "/" + text_of(entry.at("port")));
}

}  // namespace rdmawatch::cli
