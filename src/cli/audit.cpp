#include <sys/resource.h>

#include "daemon_link.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::cli {
namespace {

constexpr Duration audit_patience = 5s;
// Long enough to see which priority carries the bytes.
constexpr Duration traffic_sample = 1s;

bool lists(const Json& priorities, unsigned priority) {
  return std::ranges::count(priorities, Json(priority)) > 0;
}

Json part_of(const Json& side, const char* key) {
  return side.is_null() ? Json() : side[key];
}

std::string on_or_off(const Json& priorities, unsigned priority) {
  return priorities.is_null() ? "?" : lists(priorities, priority) ? "on" : "off";
}

std::string describe_class(const Json& ets, unsigned priority) {
  if (ets.is_null()) return "?";
  const auto own = ets["classes"][priority].get<std::size_t>();
  if (own >= ets["shares"].size()) return "strict";
  return fmt::format(
      "{}: {}", own,
      ets["algorithms"][own] == "ets" ? text_of(ets["shares"][own]) + "%" : text_of(ets["algorithms"][own]));
}

std::string describe_apps(const Json& apps, unsigned priority) {
  std::map<std::string, std::vector<std::string>> by_selector;
  for (const Json& app : apps) {
    if (app["priority"] == priority)
      by_selector[text_of(app["selector"])].push_back(
          app["selector"] == "ethertype" ? fmt::format("{:#x}", app["protocol"].get<unsigned>())
                                         : text_of(app["protocol"]));
  }
  std::vector<std::string> parts;
  parts.reserve(by_selector.size());
  for (const auto& [selector, protocols] : by_selector)
    parts.push_back(selector + " " + join(protocols, ","));
  return join(parts, "; ");
}

void show_netdev(const Json& netdev) {
  const auto word = [](const Json& value) {
    return value.is_null() ? "unknown" : value.is_boolean() ? (value == true ? "yes" : "no") : text_of(value);
  };
  const Json& host = netdev["host"];
  const Json& peer = netdev["switch"];
  print(wrap(
      fmt::format(
          "{}: MTU {} (RDMA {}), trust {}, link pause {}, DCBX {}, willing: host {}, switch {}{}",
          text_of(netdev["netdev"]), word(netdev["mtu"]), word(netdev["rdma_mtu"]), word(netdev["trust"]),
          word(netdev["link_pause"]),
          netdev["dcbx"].empty() ? "unknown" : join(netdev["dcbx"].get<std::vector<std::string>>(), "+"),
          word(part_of(host, "willing")), word(part_of(peer, "willing")),
          netdev["neighbor"].is_null() ? ""
                                       : fmt::format("; cabled to {} {}", text_of(netdev["neighbor"]["name"]),
                                                     text_of(netdev["neighbor"]["port"]))),
      2));
  if (host.is_null() && peer.is_null()) return;
  Table table({"priority", "PFC host", "PFC switch", "class host", "class switch", ">buffer", "ECN",
               "traffic (host)", "traffic (switch)"});
  const Json advised =
      part_of(peer, "recommended_ets").is_null() ? part_of(peer, "ets") : peer["recommended_ets"];
  for (unsigned priority = 0; priority < priority_count; ++priority) {
    const std::string ours = on_or_off(part_of(host, "pfc"), priority);
    const std::string theirs = on_or_off(part_of(peer, "pfc"), priority);
    const Colour colour = ours != theirs && ours != "?" && theirs != "?" ? Colour::Red : Colour::Plain;
    table.add({{std::to_string(priority)},
               {ours, colour},
               {theirs, colour},
               {describe_class(part_of(host, "ets"), priority)},
               {describe_class(advised, priority)},
               {netdev["buffers"].is_null() ? "?" : text_of(netdev["buffers"][priority])},
               {on_or_off(netdev["ecn"], priority)},
               {describe_apps(part_of(host, "apps"), priority)},
               {describe_apps(part_of(peer, "apps"), priority)}});
  }
  print(table.text(4));
}

void show_addresses(const Json& port) {
  if (const Json& lids = port["lids"]; !lids.is_null())
    print(fmt::format("  LIDs {}-{} (LMC {})\n", text_of(lids["first"]), text_of(lids["last"]),
                      text_of(lids["lmc"])));
  std::vector<std::string> keys;
  for (const Json& key : port["pkeys"])
    keys.push_back(fmt::format("{} ({})", text_of(key["pkey"]), text_of(key["membership"])));
  if (!keys.empty()) print(wrap("P_Keys " + join(keys, ", "), 2));
  Table table({">GID", "address", "type", "netdev", "scope"});
  for (const Json& gid : port["gids"])
    table.add({{text_of(gid["index"])},
               {text_of(gid["gid"])},
               {text_of(gid["type"])},
               {text_of(gid["netdev"])},
               {text_of(gid["scope"])}});
  if (!port["gids"].empty()) print(table.text(2));
}

// The limit is this process's, inherited from the shell that would also start the job. So no daemon can tell
// of it.
void add_memlock_note(Json& report) {
  // What Linux gives a process by default since 5.16; jobs register gigabytes.
  constexpr rlim_t kernels_default = rlim_t{8} << 20U;
  rlimit limit{};
  if (report["ports"].empty() || report["simulated"] == true || getrlimit(RLIMIT_MEMLOCK, &limit) != 0 ||
      limit.rlim_cur >= kernels_default)
    return;
  report["findings"].push_back(
      {{"check", "small_memlock"},
       {"severity", "info"},
       {"device", report["ports"][0]["device"]},
       {"port", report["ports"][0]["port"]},
       {"netdev", nullptr},
       {"message", fmt::format("This shell may lock only {} KiB of memory (ulimit -l), so a job that it "
                               "starts cannot register its buffers.",
                               limit.rlim_cur / 1024)},
       {"next_step",
        "Set memlock to unlimited: in limits.conf, with LimitMEMLOCK in the service that starts jobs, or "
        "with --ulimit for a container."}});
}

class Audit final : public ReportCommand {
  void declare_own(Options& options) override {
    options.value("port", "PORT", port_, "Only this device or port; globs work");
    options.value("--lldp", "DURATION", lldp_,
                  "Take a reading of its own, listening to the switch for this long; needs CAP_NET_RAW");
    daemon_.declare_with_fallback(options);
  }

  Json report() override {
    daemon_.reading().every_detail = true;
    daemon_.reading().lldp = lldp_.has_value();
    Json report =
        lldp_ ? daemon_.read("audit", {{"port", port_}}, duration_flag("--lldp", *lldp_, 100ms, 10min))
              : daemon_.get_or_read("audit", {{"port", port_}}, audit_patience, traffic_sample);
    add_memlock_note(report);
    return report;
  }

  void show(const Json& report) const override {
    for (const Json& port : report["ports"]) {
      print(paint(unit_of(port), Colour::Bold) +
            fmt::format(" {}{}\n", text_of(port["link_layer"]),
                        port["up"] == true ? "" : ", not up and so not judged"));
      for (const Json& netdev : port["netdevs"]) show_netdev(netdev);
      show_addresses(port);
      print("\n");
    }
    for (const Json& gap : report["unknown"])
      print(wrap(fmt::format("Unknown on {}: {}.", unit_of(gap), text_of(gap["what"])), 0, Colour::Faint));
    for (const Json& finding : report["findings"]) {
      print(paint(text_of(finding["severity"]), colour_of(finding["severity"])) + " " +
            paint(trim(fmt::format("{} on {} {}", text_of(finding["check"]), unit_of(finding),
                                   text_of(finding["netdev"]))),
                  Colour::Bold) +
            "\n");
      print(wrap(text_of(finding["message"]), 2) +
            wrap("Next: " + text_of(finding["next_step"]), 2, Colour::Faint));
    }
    if (report["findings"].empty())
      print(report["ports"].empty() ? "No RDMA ports.\n" : "No findings in what could be seen.\n");
  }

  Exit status_of(const Json& report) const override { return nagios_status(report["status"]); }

  DaemonLink daemon_;
  std::optional<std::string> port_;
  std::optional<std::string> lldp_;
};

}  // namespace

void add_audit(Options& root) {
  root.command("audit", "Check PFC, ETS, DCBX, ECN, MTU, GIDs and P_Keys",
               "rdmawatch audit mlx5_0 --lldp 35s", std::make_unique<Audit>());
}

}  // namespace rdmawatch::cli
