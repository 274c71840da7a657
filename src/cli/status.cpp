#include <fmt/format.h>

#include <cmath>

#include "local_reading.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/readings_json.hpp"
#include "report.hpp"

namespace rdmawatch::cli {
namespace {

void add_row(Table& table, const char* label, const std::string& value, Colour colour = Colour::Plain) {
  if (!value.empty()) table.add({{label, Colour::Faint}, {value, colour}});
}

std::string describe_rate(const Json& port) {
  const Json& rate = port["rate_bits_per_second"];
  const Json& reported = port["reported_rate"];
  std::string text = rate.is_null() ? "none" : format_bit_rate({rate.get<double>()});
  if (reported.is_null()) return text;
  const std::string width = reported["lanes"].is_null() ? "" : text_of(reported["lanes"]) + "X ";
  const std::string form(trim(width + text_of(reported["generation"])));
  if (reported["bits_per_second"] == rate) return form.empty() ? text : fmt::format("{} ({})", text, form);
  return fmt::format("{} (the RDMA driver says {}, {})", text,
                     format_bit_rate({reported["bits_per_second"].get<double>()}), form);
}

std::string describe_lid(const Json& lid) {
  return lid.is_null() ? "" : fmt::format("{0} ({0:#x})", lid.get<unsigned>());
}

std::string describe_enum(const Json& port, const std::string& field) {
  return port[field].is_null() ? "unknown"
                               : fmt::format("{} ({})", text_of(port[field]), text_of(port[field + "_id"]));
}

void add_module(Table& table, const Json& module) {
  std::string text = fmt::format("{} {}, serial {}", text_of(module["vendor"]), text_of(module["part"]),
                                 text_of(module["serial"]));
  if (!module["celsius"].is_null()) text += fmt::format(", {:.1f} °C", module["celsius"].get<double>());
  add_row(table, "Module", text);
  for (const auto& [label, field] :
       {std::pair{"Light received", "receive_watts"}, std::pair{"Light sent", "transmit_watts"}}) {
    std::vector<std::string> lanes;
    for (const Json& watts : module[field])
      lanes.push_back(watts > 0 ? fmt::format("{:.1f} dBm", 10 * std::log10(watts.get<double>() * 1000))
                                : "dark");
    add_row(table, label, join(lanes, ", "));
  }
}

void show_port(const Json& device, const Json& port) {
  const Colour colour = port["up"] == true    ? Colour::Green
                        : port["up"] == false ? Colour::Red
                                              : Colour::Yellow;
  print(fmt::format("\n  {}  {}\n",
                    paint(text_of(device["device"]) + "/" + text_of(port["port"]), Colour::Bold),
                    paint(text_of(port["meaning"]), colour)));
  Table table({"", ""});
  add_row(table, "State", describe_enum(port, "state"));
  add_row(table, "Physical state", describe_enum(port, "physical_state"));
  add_row(table, "Rate", describe_rate(port));
  add_row(table, "Role", text_of(port["role"]));
  add_row(table, "Link layer", text_of(port["link_layer"]));
  add_row(table, "Netdev", text_of(port["netdev"]));
  for (const Json& member : port["bond_members"]) {
    const bool down = member["up"] == false;
    add_row(table, "Bond member", text_of(member["netdev"]) + (down ? " (down)" : ""),
            down ? Colour::Red : Colour::Plain);
  }
  for (const Json& link : port["links"]) {
    add_row(table, "FEC", text_of(link["fec"]));
    add_row(table, "Down because", text_of(link["down_reason"]), Colour::Red);
  }
  for (const Json& module : port["modules"]) add_module(table, module);
  add_row(table, "Base LID", describe_lid(port["lid"]));
  add_row(table, "LMC", text_of(port["lmc"]));
  add_row(table, "SM LID", describe_lid(port["sm_lid"]));
  add_row(table, "Capability mask", text_of(port["capability_mask"]));
  add_row(table, "Port GUID", text_of(port["port_guid"]));
  add_row(table, "Default GID", text_of(port["default_gid"]));
  print(table.text(4));
}

void show_device(const Json& device) {
  print(paint(text_of(device["device"]), Colour::Bold) + "\n");
  Table table({"", ""});
  for (const auto& [label, field] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Node type", "node_type"},
                                                                  {"CA type", "hca_type"},
                                                                  {"Driver", "driver"},
                                                                  {"Firmware", "firmware"},
                                                                  {"Hardware version", "hardware_revision"},
                                                                  {"Board", "board_id"},
                                                                  {"Description", "description"},
                                                                  {"Node GUID", "node_guid"},
                                                                  {"System image GUID", "system_image_guid"},
                                                                  {"PCI address", "pci_address"},
                                                                  {"Function of", "parent_pci_address"},
                                                                  {"NUMA node", "numa_node"}}) {
    add_row(table, label, text_of(device[field]));
  }
  if (const Json& pcie = device["pcie"]; !pcie.is_null()) {
    add_row(table, "PCIe link", text_of(pcie["link"]));
    if (pcie["card"] != pcie["link"])
      add_row(table, "The card can do", text_of(pcie["card"]), Colour::Yellow);
    if (pcie["card"] != pcie["link"]) add_row(table, "The slot can do", text_of(pcie["slot"]));
  }
  for (const Json& temperature : device["temperatures"]) {
    add_row(
        table, "Temperature",
        fmt::format("{:g} °C ({})", temperature["celsius"].get<double>(), text_of(temperature["sensor"])));
  }
  add_row(table, "Ports", std::to_string(device["ports"].size()));
  for (const Json& problem : device["problems"]) {
    add_row(table, "Not read", text_of(problem["source"]) + ": " + text_of(problem["message"]),
            Colour::Yellow);
  }
  print(table.text(2));
  for (const Json& port : device["ports"]) show_port(device, port);
}

class ShowStatus final : public ReportCommand {
  void declare_own(Options& options) override {
    reading_.declare_ports(options);
    reading_.declare(options);
  }

  Json report() override {
    reading_.every_detail = true;
    reading_.read();
    Json status = status_json(reading_.health(), {}, reading_.now().mono);
    status["simulated"] = reading_.runtime().simulated;
    return status;
  }

  void show(const Json& report) const override {
    if (report["devices"].empty()) print("No RDMA devices.\n");
    for (const Json& device : report["devices"]) {
      if (&device != &report["devices"].front()) print("\n");
      show_device(device);
    }
  }

  LocalReading reading_;
};

}  // namespace

void add_status(Options& root) {
  root.command("status", "Show each device and port, and what its state means", "rdmawatch status mlx5_0/1",
               std::make_unique<ShowStatus>());
}

}  // namespace rdmawatch::cli
