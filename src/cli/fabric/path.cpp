#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/mad/trace.hpp"
#include "rdmawatch/fabric/topology/target.hpp"
#include "session.hpp"

namespace rdmawatch::cli {
namespace {

class FabricPath final : public FabricCommand {
  void declare_arguments(Options& options) override {
    options.required("from", "NODE", from_, "A name, LID, GUID or GID");
    options.required("to", "NODE", to_, "The same");
  }

  // With the very LID that was named, since each of an LMC range has its own route.
  static std::pair<fabric::End, Lid> locate(const fabric::Subnet& subnet, const std::string& text) {
    const fabric::Target target = require(find_target(subnet, text));
    for (const fabric::End end : subnet.addressed) {
      const fabric::Address& address = subnet.address_of(end);
      const bool meant = end.node == target.node &&
                         (subnet[end.node].is_switch() || target.port.value_or(end.port) == end.port);
      if (meant && address.has_lid()) return {end, target.lid.value_or(address.lid)};
    }
    throw CommandError(text + " has no LID; is a subnet manager running?", Exit::Failure);
  }

  Json inquire() override {
    fabric::Subnet subnet = discover();
    gaps.clear();
    const auto [source, source_lid] = locate(subnet, from_);
    const auto [destination, destination_lid] = locate(subnet, to_);
    learn_partitions(client(), subnet, {});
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
    Json report{{"record", nullptr},
                {"reached", problem.empty()},
                {"problem", or_null(problem)},
                {"hops", Json::array()}};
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
