#include "rdmawatch/fabric/scan.hpp"

#include <filesystem>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "rdmawatch/outputs/fabric_cables.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

// Its extension, unless it names a folder.
std::string single_file_kind(const std::filesystem::path& output) {
  const std::string kind = lowercase(output.extension().string());
  return (kind == ".html" || kind == ".htm" || kind == ".json") && !is_directory(output) ? kind : "";
}

class FabricScan final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.value("--interval", "DURATION", interval_,
                  "Between the two readings of the counters (default: 2s)");
    options.value(
        "-o,--output", "DIR", output_,
        "Also write the report, the topology and the tables there; or to NAME.html or NAME.json, only that");
    flags.declare_expectations(options);
    flags.declare_phy(options);
  }

  Json inquire() override {
    const Duration interval = duration_flag("--interval", interval_.value_or("2s"), 10ms, 1h);
    const std::string only = output_ ? single_file_kind(*output_) : "";
    // What cannot be written should show before a long scan, not after it.
    if (output_) {
      const std::string trial = *output_ + (only.empty() ? "/scan.log" : ".trial");
      require(write_file(trial, ""));
      if (!only.empty()) std::filesystem::remove(trial);
    }
    const WallTime began = Instant::now().wall;
    const fabric::Scan scan =
        require(scan_subnet(client(), names(), config().fabric, config().health, interval));
    const fabric::Subnet& subnet = scan.snapshot.subnet;
    warn_of(find_idle_selectors(subnet, config().fabric, config().health));
    Json report = scan_json(subnet, scan.assessment);
    report["requests"] = {{"sent", client().traffic().sent}, {"timeouts", client().traffic().timeouts}};
    if (config().fabric.phy)
      report["switches"] = switches_json(subnet, scan.phy.latest(), scan.assessment.findings);
    if (!output_) return report;

    const WallTime now = Instant::now().wall;
    const fabric::PhyReadings& phy = scan.phy.latest();
    const std::string page = render_fabric_page(
        {.subnet = &subnet,
         .assessment = scan.assessment,
         .phy = phy,
         .timeline = {{.at = began,
                       .message = "The scan began. What happened before is on the page of 'fabric serve'."},
                      {.at = now, .message = "The scan ended."}},
         .now = now});
    if (!only.empty()) {
      require(write_file(*output_, only == ".json" ? to_text(report) : page));
      return report;
    }
    log += describe(subnet.vantage) + "\n";
    for (const Finding& finding : scan.assessment.findings)
      log += fmt::format("{} {}: {}\n", to_string(finding.severity), finding.subject.part.check,
                         describe(finding));
    for (const fabric::Unchecked& gap : scan.assessment.unchecked)
      log += fmt::format("unchecked {}: {}\n", gap.check, gap.reason);
    log +=
        fmt::format("{} {}: {}\n", format_time(now), text_of(report["status"]), text_of(report["summary"]));
    const auto write = [&](const char* name, const std::string& text) {
      require(write_file(*output_ + "/" + name, text));
    };
    write("scan.json", to_text(report));
    write("nodes.csv", nodes_csv(subnet));
    write("links.csv", links_csv(subnet));
    write("routes.txt", format_routes(subnet));
    if (config().fabric.phy)
      write("cables.csv",
            cables_csv(subnet, phy, rank_cables(subnet, phy, scan.assessment.findings, subnet.linked_ends)));
    write("topology.txt", format_topology(subnet, phy.serials()));
    write("report.html", page);
    write("scan.log", log);
    return report;
  }

  void show_body(const Json& report) const override {
    constexpr unsigned most_of_a_check = 20;
    std::map<std::string, unsigned> counts;
    for (const Json& finding : report["findings"]) {
      if (++counts[text_of(finding["check"])] > most_of_a_check) continue;
      print(paint(text_of(finding["severity"]), colour_of(finding["severity"])) + " " +
            paint(text_of(finding["check"]), Colour::Bold) + "\n");
      print(wrap(text_of(finding["message"]), 2) +
            wrap("Next: " + text_of(finding["next_step"]), 2, Colour::Faint) + "\n");
    }
    for (const auto& [check, count] : counts) {
      if (count > most_of_a_check)
        print(fmt::format("{} more of {} are in --json and -o.\n", count - most_of_a_check, check));
    }
    if (output_) print(wrap("Wrote " + *output_ + ".", 0));
    print(wrap(text_of(report["seen_from"]["summary"]), 0, Colour::Faint));
    print(paint(text_of(report["status"]), colour_of(report["status"])) + ": " + text_of(report["summary"]) +
          ".\n");
  }

  Exit status_of(const Json& report) const override { return nagios_status(report["status"]); }

  std::optional<std::string> interval_;
  std::optional<std::string> output_;
};

}  // namespace

void add_fabric_scan(Options& group) {
  group.command("scan", "Discover the subnet, read its counters twice and report what is wrong",
                "rdmawatch fabric scan --expect-speed HDR -o report", std::make_unique<FabricScan>());
}

}  // namespace rdmawatch::cli
