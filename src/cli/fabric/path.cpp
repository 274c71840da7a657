#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/mad/trace.hpp"
#include "rdmawatch/fabric/topology/target.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

class FabricPath final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.required("from", "NODE", from_, "A name, LID, GUID or GID, or the switch port of a host");
    options.required("to", "NODE", to_, "The same");
  }

  struct Endpoint {
    fabric::End end;
    Lid lid{};  // the very one that was named, since each of an LMC range has its own route
  };

  static std::vector<Endpoint> locate(const fabric::Subnet& subnet, const std::string& text) {
    std::vector<Endpoint> found;
    const auto targets = require(find_targets(subnet, text));
    for (fabric::Target target : targets) {
      // A switch's port stands for the host on it.
      if (const auto peer = target.port && subnet[target.node].is_switch()
                                ? subnet[fabric::End{target.node, *target.port}].peer
                                : std::nullopt;
          peer && subnet[peer->node].is_host())
        target = {peer->node, peer->port};
      const auto end = std::ranges::find_if(subnet.addressed, [&](fabric::End one) {
        return (subnet[one.node].is_switch() ? one.node == target.node : target.contains(one)) &&
               subnet.address_of(one).has_lid();
      });
      if (end != subnet.addressed.end())
        found.push_back({*end, target.lid.value_or(subnet.address_of(*end).lid)});
    }
    if (found.empty()) throw CommandError(text + " has no LID; is a subnet manager running?", Exit::Failure);
    return found;
  }

  // Between two hosts, traffic keeps to its rail: adapters of the same name go together, if there are any.
  static std::vector<std::pair<Endpoint, Endpoint>> pair_up(const fabric::Subnet& subnet,
                                                            const std::vector<Endpoint>& sources,
                                                            const std::vector<Endpoint>& destinations) {
    const auto rail = [&](const Endpoint& one) {
      const std::string& name = subnet[one.end.node].name;
      return name.substr(name.find(' ') + 1);
    };
    std::vector<std::pair<Endpoint, Endpoint>> all;
    std::vector<std::pair<Endpoint, Endpoint>> on_rails;
    for (const Endpoint& source : sources) {
      for (const Endpoint& destination : destinations) {
        all.emplace_back(source, destination);
        if (rail(source) == rail(destination)) on_rails.push_back(all.back());
      }
    }
    return on_rails.empty() || sources.size() == 1 || destinations.size() == 1 ? all : on_rails;
  }

  // The first path's fields are also the report's own. One that is broken comes first.
  Json inquire() override {
    fabric::Subnet subnet = discover();
    gaps.clear();
    const auto sources = locate(subnet, from_);
    const auto pairs = pair_up(subnet, sources, locate(subnet, to_));
    learn_partitions(client(), subnet, {});
    std::vector<Json> paths;
    paths.reserve(pairs.size());
    for (const auto& [source, destination] : pairs) paths.push_back(follow(subnet, source, destination));
    std::ranges::stable_partition(paths, [](const Json& path) { return path["reached"] == false; });
    Json report = paths.front();
    report["paths"] = paths;
    return report;
  }

  Json follow(fabric::Subnet& subnet, const Endpoint& from, const Endpoint& to) {
    const auto [source, source_lid] = from;
    const auto [destination, destination_lid] = to;
    const fabric::Address& own = subnet.address_of(subnet.local);
    fabric::Administrator administrator(client(), delivery_to_administrator(own, own.manager));
    const auto records = administrator.paths({{source_lid, destination_lid}});
    if (administrator.failure()) gaps.push_back({"path_record", administrator.failure()->message});

    const fabric::Trace traced = trace(client(), subnet, source, destination, destination_lid);
    std::vector<fabric::End> ends;
    for (const fabric::End egress : traced.egress_ports)
      ends.insert(ends.end(), {egress, *subnet[egress].peer});
    learn_partitions(client(), subnet, ends);
    if (!administrator.failure()) learn_service_levels(client(), subnet, ends);
    const auto counters = fabric::Sweeper().sweep(client(), subnet, ends);
    std::ranges::move(gaps_in(counters), std::back_inserter(gaps));

    std::string problem = traced.problem;
    if (problem.empty() && records.empty() && !administrator.failure())
      problem =
          "the subnet administrator gives no path: the two share no partition, or it hides them from this "
          "port";
    Json report{
        {"from", subnet.name_of(source)}, {"to", subnet.name_of(destination)}, {"record", nullptr},
        {"reached", problem.empty()},     {"problem", or_null(problem)},       {"hops", Json::array()}};
    if (!records.empty()) {
      const fabric::PathRecord& record = records[0];
      report["record"] = {{"source_lid", record.source},
                          {"destination_lid", record.destination},
                          {"service_level", record.service_level},
                          {"pkey", to_string(record.key)}};
      report["record"].update(limits_json(record.mtu, record.rate));
    }
    for (std::size_t place = 0; place < ends.size(); place += 2) {
      const fabric::LinkMode mode = cable_at(subnet, ends[place]).mode;
      report["hops"].push_back({{"from", port_counters_json(subnet, ends[place], counters[place])},
                                {"to", port_counters_json(subnet, ends[place + 1], counters[place + 1])},
                                {"width", to_string(mode.lanes)},
                                {"speed", to_string(mode.speed)}});
    }
    return report;
  }

  void show_body(const Json& report) const override {
    if (report["paths"].size() == 1) return show_path(report);
    for (const Json& path : report["paths"]) {
      print(paint(fmt::format("From {} to {}", text_of(path["from"]), text_of(path["to"])), Colour::Bold) +
            "\n");
      show_path(path);
      print("\n");
    }
  }

  static void show_path(const Json& report) {
    if (const Json& record = report["record"]; !record.is_null()) {
      print(fmt::format("Path record: LID {} to {}, SL {}, P_Key {}, MTU {}, {}\n\n",
                        text_of(record["source_lid"]), text_of(record["destination_lid"]),
                        text_of(record["service_level"]), text_of(record["pkey"]), text_of(record["mtu"]),
                        text_of(record["rate"])));
    }
    Table table({"from", "to", "link", ">wait (ticks)", "errors"});
    for (const Json& hop : report["hops"]) {
      std::vector<std::string> errors;
      for (const char* side : {"from", "to"}) {
        if (hop[side]["counters"].is_null()) errors.push_back(end_of(hop[side]) + " not read");
        const Json counted = errors_among(hop[side]["counters"]);
        for (const auto& [name, value] : counted.items())
          errors.push_back(fmt::format("{} {} at {}", name, text_of(value), end_of(hop[side])));
      }
      const Json& sender = hop["from"]["counters"];
      table.add(
          {{end_of(hop["from"])},
           {end_of(hop["to"])},
           {text_of(hop["width"]) + " " + text_of(hop["speed"])},
           {sender.contains("port_transmit_wait_ticks") ? text_of(sender["port_transmit_wait_ticks"]) : "-"},
           {errors.empty() ? "none" : join(errors, ", "), errors.empty() ? Colour::Faint : Colour::Yellow}});
    }
    if (!report["hops"].empty()) print(table.text());
    if (report["reached"] == false)
      print(wrap("Not reached: " + text_of(report["problem"]) + ".", 0, Colour::Red));
  }

  Exit status_of(const Json& report) const override {
    return report["reached"] == true ? FabricCommand::status_of(report) : Exit::Failure;
  }

  std::string from_;
  std::string to_;
};

}  // namespace

void add_fabric_path(Options& group) {
  group.command("path", "Show the path between two nodes, with each hop's errors and wait",
                "rdmawatch fabric path gpu17 gpu42", std::make_unique<FabricPath>());
}

}  // namespace rdmawatch::cli
