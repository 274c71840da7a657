// The commands that show what is there, without judging it.
#include "rdmawatch/fabric/topology/target.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

class FabricNodes final : public FabricCommand {
  Json inquire() override {
    fabric::Subnet subnet = discover();
    learn_deliveries(client(), subnet, subnet.addressed);
    read_firmware(client(), subnet, subnet.addressed);
    return {{"nodes", nodes_json(subnet)}};
  }

  void show_body(const Json& report) const override {
    print_records(report["nodes"], {"type", "guid", "lid", "ports", "name", "firmware"}, "");
  }
};

class FabricLinks final : public FabricCommand {
  Json inquire() override { return {{"links", links_json(discover())}}; }

  void show_body(const Json& report) const override {
    Table table({"from", ">lid", "to", ">lid", "width", "speed", "state"});
    for (const Json& link : report["links"]) {
      table.add({{end_of(link["a"])},
                 {text_of(link["a"]["lid"])},
                 {end_of(link["b"])},
                 {text_of(link["b"]["lid"])},
                 {text_of(link["width"])},
                 {text_of(link["speed"])},
                 {text_of(link["state"]), link["state"] == "ACTIVE" ? Colour::Plain : Colour::Yellow}});
    }
    print(report["links"].empty() ? "No links.\n" : table.text());
  }
};

class FabricCounters final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.value("node", "NODE", node_,
                  "A LID, GUID or name, with /PORT for one port (default: every linked port)");
    options.flag("--both-ends", both_ends_, "Also the far end of each cable");
    options.flag("--nonzero", nonzero_, "Only error counters that are not 0");
  }

  std::vector<fabric::End> chosen_ends(const fabric::Subnet& subnet) {
    if (!node_) return subnet.linked_ends;
    const auto targets = require(find_targets(subnet, *node_));
    gaps.clear();
    std::vector<fabric::End> ends;
    for (const fabric::Target& target : targets) {
      // A switch counts for a port that is down, too.
      if (target.port && subnet[target.node].is_switch()) {
        ends.push_back({target.node, *target.port});
      } else {
        std::ranges::copy_if(subnet.linked_ends, std::back_inserter(ends),
                             [&](fabric::End end) { return target.contains(end); });
      }
    }
    for (const fabric::End end : both_ends_ ? ends : std::vector<fabric::End>()) {
      if (subnet[end].peer && std::ranges::count(ends, *subnet[end].peer) == 0)
        ends.push_back(*subnet[end].peer);
    }
    if (ends.empty()) throw CommandError(*node_ + " has no link that leads here", Exit::Failure);
    return ends;
  }

  Json inquire() override {
    subnet_ = discover();
    ends_ = chosen_ends(subnet_);
    learn_deliveries(client(), subnet_, ends_);
    counters_ = fabric::Sweeper().sweep(client(), subnet_, ends_);
    std::ranges::move(gaps_in(counters_), std::back_inserter(gaps));
    return Json::object();
  }

  // The ports are not in the report: they are printed one by one, as there may be tens of thousands.
  void each_port(const std::function<void(const Json& port)>& take) const {
    for (std::size_t place = 0; place < ends_.size(); ++place) {
      const fabric::PortCounters& counters = counters_[place];
      const auto has_errors = [&](fabric::Pma counter) {
        return counter < fabric::Pma::TransmitWait && counters.raw(counter) != 0U;
      };
      if (!nonzero_ || !counters.read()) {
        take(port_counters_json(subnet_, ends_[place], counters));
      } else if (std::ranges::any_of(fabric::all_pma, has_errors)) {
        Json port = port_counters_json(subnet_, ends_[place], counters);
        port["counters"] = errors_among(port["counters"]);
        take(port);
      }
    }
  }

  void show_json(const Json& report) const override {
    JsonWriter writer(JsonWriter::Layout::Lines);
    writer.open(report, "ports");
    each_port([&](const Json& port) {
      writer.add(port);
      print_verbatim(writer.take());
    });
    writer.close();
    print_verbatim(writer.take());
  }

  void show_body(const Json& /*report*/) const override {
    bool any = false;
    each_port([&](const Json& port) {
      any = true;
      print(paint(end_of(port), Colour::Bold) +
            fmt::format(" (LID {}, {})\n", text_of(port["lid"]), text_of(port["guid"])));
      Table table({"", ">", ""});
      for (const auto& [name, value] : port["counters"].items()) {
        const Colour colour =
            known_counter(name).kind == CounterKind::Error && value != 0 ? Colour::Yellow : Colour::Plain;
        const bool stuck = std::ranges::count(port["saturated"], Json(name)) > 0;
        table.add({{name, colour},
                   {text_of(value), colour},
                   {stuck ? "saturated: stuck at its maximum" : "", Colour::Yellow}});
      }
      print(port["counters"].is_null() ? "  not read\n" : table.text(2));
    });
    if (!any) print("No errors.\n");
  }

  fabric::Subnet subnet_;
  std::vector<fabric::End> ends_;
  std::vector<fabric::PortCounters> counters_;
  std::optional<std::string> node_;
  bool nonzero_ = false;
  bool both_ends_ = false;
};

class ShowRoutes final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.value("switch", "NODE", switch_, "A LID, GUID or name (default: every switch)");
  }

  Json inquire() override {
    fabric::Subnet subnet = discover();
    std::optional<fabric::NodeIndex> only;
    if (switch_) {
      only = require(find_target(subnet, *switch_)).node;
      if (!subnet[*only].is_switch()) throw CommandError(subnet[*only].name + " is no switch", Exit::Failure);
      gaps.clear();
    }
    read_forwarding_tables(client(), subnet, only);
    for (const auto& [lid, end] : subnet.lid_owners()) destinations_[lid] = subnet.name_of(end);

    Json report{{"switches", Json::array()}};
    for (const fabric::End end : subnet.addressed) {
      const fabric::SubnetNode& node = subnet[end.node];
      if (!node.is_switch() || only.value_or(end.node) != end.node) continue;
      if (!node.forwarding) {
        gaps.push_back({"routing", node.name + " gave no forwarding table"});
        continue;
      }
      Json& routes = report["switches"].emplace_back(Json{{"guid", to_string(node.guid)},
                                                          {"name", node.name},
                                                          {"lid", subnet.address_of(end).lid},
                                                          {"routes", Json::array()}})["routes"];
      for (const auto& [lid, port] : node.routes()) routes.push_back({{"lid", lid}, {"port", port}});
    }
    return report;
  }

  void show_body(const Json& report) const override {
    if (report["switches"].empty()) print("No switches.\n");
    for (const Json& entry : report["switches"]) {
      Table table({">lid", ">port", "destination"});
      for (const Json& route : entry["routes"]) {
        const auto known = destinations_.find(route["lid"].get<Lid>());
        table.add({{text_of(route["lid"])},
                   {text_of(route["port"])},
                   {known == destinations_.end() ? "" : known->second}});
      }
      print(paint(text_of(entry["name"]), Colour::Bold) +
            fmt::format(" (LID {}, {})\n", text_of(entry["lid"]), text_of(entry["guid"])) + table.text(2));
    }
  }

  std::optional<std::string> switch_;
  std::map<Lid, std::string> destinations_;
};

}  // namespace

Json errors_among(const Json& counters) {
  Json errors = Json::object();
  for (const auto& [name, value] : counters.items()) {
    if (value != 0 && known_counter(name).kind == CounterKind::Error) errors[name] = value;
  }
  return errors;
}

void add_fabric_listings(Options& group) {
  group.command("nodes", "List switches, adapters and routers", "rdmawatch fabric nodes --json",
                std::make_unique<FabricNodes>());
  group.command("links", "List cables with their width and speed",
                "rdmawatch fabric links --node-name-map names.txt", std::make_unique<FabricLinks>());
  group.command("counters", "Show the counters of any port of the subnet",
                "rdmawatch fabric counters leaf-3/17", std::make_unique<FabricCounters>());
  group.command("routes", "Show the switches' forwarding tables", "rdmawatch fabric routes leaf-3",
                std::make_unique<ShowRoutes>());
}

}  // namespace rdmawatch::cli
