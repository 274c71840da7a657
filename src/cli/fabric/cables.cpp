#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/scan.hpp"
#include "rdmawatch/fabric/topology/target.hpp"
#include "rdmawatch/outputs/fabric_cables.hpp"
#include "reply_log.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

std::string ratio_at(const Json& end, const char* stage) {
  if (end["bit_errors"].is_null()) return "-";
  const auto ratio = end["bit_errors"][stage]["ratio"].get<double>();
  return ratio == 0 ? "0" : fmt::format("{:.0e}", ratio);
}

// Each end has its own, where a fibre joins two modules.
std::string of_modules(const Json& cable, const char* key) {
  std::vector<std::string> values;
  for (const char* side : {"a", "b"}) {
    const Json& module = cable[side]["module"];
    if (!module.is_null() && !module[key].is_null() && std::ranges::count(values, text_of(module[key])) == 0)
      values.push_back(text_of(module[key]));
  }
  return values.empty() ? "-" : join(values, " / ");
}

std::string describe_sensor(const Json& sensor, double scale, const char* unit) {
  std::vector<std::string> values;
  for (const Json& value : sensor["values"])
    values.push_back(fmt::format("{:.4g}", value.get<double>() * scale));
  const std::string limits =
      sensor["high_alarm"].is_null()
          ? ""
          : fmt::format(" (limits {:.4g} to {:.4g})", sensor["low_alarm"].get<double>() * scale,
                        sensor["high_alarm"].get<double>() * scale);
  return fmt::format("{} {}{}", join(values, ", "), unit, limits);
}

void print_end_in_full(const Json& end) {
  Table table({"", ""});
  const auto add = [&](const char* what, const std::string& text) {
    table.add({{what, Colour::Faint}, {text}});
  };
  if (!end["fec"].is_null()) add("FEC", text_of(end["fec"]));
  if (!end["fec_uncorrectable_blocks"].is_null())
    add("uncorrectable blocks", text_of(end["fec_uncorrectable_blocks"]));
  if (!end["retransmitted_codewords"].is_null())
    add("codewords sent again", text_of(end["retransmitted_codewords"]));
  std::vector<std::string> bins;
  for (const Json& bin : end["fec_histogram"]) {
    if (bin["codewords"] != 0)
      bins.push_back(fmt::format("{}: {:.3g}", text_of(bin["errors"]), bin["codewords"].get<double>()));
  }
  if (!bins.empty()) add("codewords by errors", join(bins, ", "));
  if (const Json& module = end["module"]; !module.is_null()) {
    add("module", fmt::format("{} {}, serial {}", text_of(module["vendor"]), text_of(module["part"]),
                              text_of(module["serial"])));
    const auto add_sensor = [&](const char* what, const char* key, double scale, const char* unit) {
      if (!module[key].is_null()) add(what, describe_sensor(module[key], scale, unit));
    };
    add_sensor("temperature", "temperature_celsius", 1, "°C");
    add_sensor("supply", "supply_volts", 1, "V");
    add_sensor("light received", "receive_power_watts", 1e3, "mW");
    add_sensor("light sent", "transmit_power_watts", 1e3, "mW");
    add_sensor("laser bias", "bias_amperes", 1e3, "mA");
  }
  if (const Json& down = end["last_down"]; !down.is_null())
    add("last down",
        text_of(down["reason"]) + (down["blame"].is_null() ? "" : "; to blame: " + text_of(down["blame"])));
  print("\n" + paint(end_of(end), Colour::Bold) + "\n" + table.text(2));
}

void print_switches(const Json& switches) {
  Table table({"status", "switch", "temperatures (°C)", "fans (rpm)", "up for"});
  for (const Json& node : switches) {
    std::vector<std::string> temperatures;
    std::vector<std::string> fans;
    for (const Json& reading : node["temperatures"])
      temperatures.push_back(fmt::format("{:.0f}", reading["celsius"].get<double>()));
    for (const Json& fan : node["fans"]) fans.push_back(text_of(fan["rpm"]));
    const Json& uptime = node["uptime_seconds"];
    table.add({{text_of(node["status"]), colour_of(node["status"])},
               {text_of(node["name"])},
               {join(temperatures, " ")},
               {join(fans, " ")},
               {uptime.is_null() ? "-" : format_age(std::chrono::seconds(uptime.get<std::int64_t>()))}});
  }
  if (!switches.empty()) print("\n" + table.text());
}

class FabricCables final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.value("node", "NODE", node_,
                  "A LID, GUID or name, with /PORT for all about one cable (default: every cable)");
    options.flag("--csv", csv_, "Print CSV, one row for each cable");
    options.value("--save-replies", "FILE", replies_file_,
                  "Also save the registers as they came, for a bug report");
    flags.declare_phy(options);
  }

  std::vector<fabric::End> chosen_ends() {
    const fabric::Subnet& subnet = snapshot_.subnet;
    if (!node_) return all_phy_ends(subnet);
    const auto targets = require(find_targets(subnet, *node_));
    gaps.clear();
    std::set<fabric::End> ends;
    for (const fabric::End end : all_phy_ends(subnet)) {
      if (std::ranges::any_of(targets, [&](const fabric::Target& target) { return target.contains(end); }))
        ends.insert({end, subnet[end].peer.value_or(end)});
    }
    if (ends.empty()) throw CommandError(*node_ + " has no cable with a link", Exit::Failure);
    return {ends.begin(), ends.end()};
  }

  Json inquire() override {
    if (replies_file_) require(write_file(*replies_file_, ""));
    fabric::Subnet& subnet = snapshot_.subnet = discover();
    const std::vector<fabric::End> ends = chosen_ends();
    learn_deliveries(client(), subnet, ends);
    fabric::PhyReader reader;
    std::string replies;
    if (replies_file_) {
      read_firmware(client(), subnet, ends);
      replies = start_reply_log(subnet, ends);
      reader.on_reply = [&](fabric::End end, fabric::RegisterRead read, const fabric::Reply& reply) {
        replies += reply_log_line(subnet, end, read, reply);
      };
    }
    phy_.take(reader.read(client(), subnet, ends));
    if (replies_file_) require(write_file(*replies_file_, replies));
    std::ranges::move(gaps_in(phy_.latest(), subnet, true), std::back_inserter(gaps));
    findings_ = judge_phy(snapshot_, phy_, config().health);
    cables_ = rank_cables(subnet, phy_.latest(), findings_, ends);
    return {{"switches", switches_json(subnet, phy_.latest(), findings_)}};
  }

  // The cables are not in the report: they are printed one by one, as there may be tens of thousands.
  Json json_of(const RankedCable& cable) const {
    return ranked_cable_json(snapshot_.subnet, phy_.latest(), cable);
  }

  void show_json(const Json& report) const override {
    JsonWriter writer(JsonWriter::Layout::Lines);
    writer.open(report, "cables");
    for (const RankedCable& cable : cables_) {
      writer.add(json_of(cable));
      print_verbatim(writer.take());
    }
    writer.close();
    print_verbatim(writer.take());
  }

  void show(const Json& report) const override {
    if (!csv_) return FabricCommand::show(report);
    print_verbatim(cables_csv(snapshot_.subnet, phy_.latest(), cables_));
    std::vector<std::string> warnings;
    warnings.reserve(gaps.size());
    for (const fabric::Unchecked& gap : gaps)
      warnings.push_back(fmt::format("could not check {}: {}", gap.check, gap.reason));
    warn_of(warnings);
  }

  void show_body(const Json& report) const override {
    Table table({"status", "ends", "link", "serial", ">raw", ">effective", ">symbol"});
    for (const RankedCable& ranked : cables_) {
      const Json cable = json_of(ranked);
      for (const bool first : {true, false}) {
        const Json& end = cable[first ? "a" : "b"];
        table.add(
            {{first ? text_of(cable["status"]) : "", colour_of(cable["status"])},
             {end_of(end)},
             {first ? text_of(cable["width"]) + " " + text_of(cable["speed"]) : of_modules(cable, "medium")},
             {end["module"].is_null() ? "-" : text_of(end["module"]["serial"])},
             {ratio_at(end, "raw")},
             {ratio_at(end, "effective")},
             {ratio_at(end, "symbol")}});
      }
    }
    print(cables_.empty() ? "No cables.\n" : table.text());
    if (cables_.size() == 1) {
      const Json cable = json_of(cables_[0]);
      for (const char* side : {"a", "b"}) print_end_in_full(cable[side]);
    }
    print_switches(report["switches"]);
    for (const Finding& finding : findings_)
      print("\n" + wrap(describe(finding), 0) + wrap("Next: " + finding.next_step, 2, Colour::Faint));
  }

  fabric::SubnetSnapshot snapshot_;
  fabric::PhyHistory phy_;
  std::vector<Finding> findings_;
  std::vector<RankedCable> cables_;
  std::optional<std::string> node_;
  std::optional<std::string> replies_file_;
  bool csv_ = false;
};

}  // namespace

void add_fabric_cables(Options& group) {
  group.command("cables", "List cables, worst first, with their serials, bit errors and light",
                "rdmawatch fabric cables leaf-3/17", std::make_unique<FabricCables>());
}

}  // namespace rdmawatch::cli
