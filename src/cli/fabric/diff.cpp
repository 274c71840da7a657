#include <filesystem>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/fabric/mad/phy_reader.hpp"
#include "rdmawatch/fabric/topology/topology_file.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

class FabricDiff final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.value("baseline", "BASELINE", baseline_,
                  "A saved name, a file from ibnetdiscover, or a folder from 'scan -o' (default: initial)");
    options.flag("--save", save_, "Save the present cabling under that name instead, replacing what has it");
    options.value("--state-dir", "DIR", flags.flags.state_dir,
                  "Where saved baselines are (default: /var/lib/rdmawatch-fabric for root)");
    flags.declare_phy(options);
  }

  fabric::Serials read_serials(fabric::Subnet& subnet) {
    if (!config().fabric.phy) return {};
    const std::vector<fabric::End> ends = all_phy_ends(subnet);
    learn_deliveries(client(), subnet, ends);
    const fabric::PhyReadings readings =
        fabric::PhyReader().read(client(), subnet, ends, fabric::PhyDepth::Identity);
    std::ranges::move(gaps_in(readings, subnet, false), std::back_inserter(gaps));
    return readings.serials();
  }

  std::string path_to_read(const std::string& name) const {
    std::error_code absent;
    std::string saved = fabric_baseline_path(config(), name);
    if (check_baseline_name(name) && std::filesystem::exists(saved, absent)) return saved;
    if (std::filesystem::is_directory(name, absent)) return name + "/topology.txt";
    if (!check_baseline_name(name) || std::filesystem::exists(name, absent)) return name;
    throw CommandError(
        fmt::format("there is no file '{}' and no baseline {}; save one with --save", name, saved),
        Exit::Usage);
  }

  static Json tell_of_skipped_lines(const fabric::SavedTopology& saved, const std::string& path) {
    constexpr std::size_t most_warnings = 10;
    Json lines = Json::array();
    std::vector<std::string> warnings;
    for (const fabric::SkippedLine& line : saved.skipped) {
      lines.push_back({{"line", line.number}, {"text", line.text}});
      if (warnings.size() < most_warnings)
        warnings.push_back(
            fmt::format("{}:{}: skipped, as it is no part of a topology: {}", path, line.number, line.text));
    }
    if (saved.skipped_in_all > most_warnings)
      warnings.push_back(
          fmt::format("{}: {} more lines were skipped", path, saved.skipped_in_all - most_warnings));
    warn_of(warnings);
    return lines;
  }

  Json inquire() override {
    const std::string name = baseline_.value_or("initial");
    if (save_) {
      require(check_baseline_name(name), Exit::Usage);
      const std::string path = fabric_baseline_path(config(), name);
      fabric::Subnet subnet = discover();
      if (!is_whole(subnet))
        throw CommandError("nothing was saved, since " +
                               (gaps.empty() ? "this port has no link" : "there are " + gaps[0].reason),
                           Exit::Failure);
      std::error_code absent;
      const bool replaced = std::filesystem::exists(path, absent);
      require(write_file(path, format_topology(subnet, read_serials(subnet))));
      return {{"saved", path}, {"replaced", replaced}, {"changes", Json::array()}};
    }
    const std::string path = path_to_read(name);
    fabric::SavedTopology saved =
        require(fabric::parse_topology(require(read_file(path, fabric::largest_topology)), path));
    Json skipped = tell_of_skipped_lines(saved, path);
    fabric::Subnet subnet = discover();
    if (subnet.linked_ends.empty())
      throw CommandError("this port has no link, so nothing can be compared", Exit::Failure);
    std::vector<fabric::Cable>& before = saved.cables;
    name_adapters_by_node(before, subnet);
    for (fabric::Cable& cable : before) {
      for (fabric::CableEnd* end : {&cable.a, &cable.b}) {
        if (names().contains(end->id.guid)) end->name = names().at(end->id.guid);
      }
    }
    const bool partly_silent = !gaps.empty();
    const fabric::Serials serials = read_serials(subnet);
    Json changes = Json::array();
    for (const fabric::CableChange& change : compare(before, cables_of(subnet, serials))) {
      if (change.kind == fabric::ChangeKind::Lost && partly_silent &&
          !is_surely_absent(*change.before, subnet))
        continue;
      changes.push_back({{"change", to_string(change.kind)},
                         {"message", describe(change)},
                         {"before", change.before ? cable_json(*change.before) : Json()},
                         {"after", change.after ? cable_json(*change.after) : Json()}});
    }
    return {{"changes", std::move(changes)}, {"skipped_lines", std::move(skipped)}};
  }

  void show_body(const Json& report) const override {
    if (report.contains("saved"))
      return print("Saved " + paint(text_of(report["saved"])) +
                   (report["replaced"] == true ? ", which replaces the baseline of that name.\n" : ".\n"));
    print_records(report["changes"], {"change", "message"}, "No cable has changed.");
  }

  Exit status_of(const Json& report) const override {
    if (!report["changes"].empty()) return Exit::Warning;
    return report["partial"] == true ? Exit::Usage : Exit::Success;
  }

  std::optional<std::string> baseline_;
  bool save_ = false;
};

}  // namespace

void add_fabric_diff(Options& group) {
  group.command("diff", "Show which cables are lost, new, moved, slowed or replaced",
                "rdmawatch fabric diff last-week.topo", std::make_unique<FabricDiff>());
}

}  // namespace rdmawatch::cli
