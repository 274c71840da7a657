#include "fleet.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/rules.hpp"

namespace rdmawatch::cli {
namespace {

std::string some_of(const Json& names) {
  constexpr std::size_t most = 8;
  return join_some(names.get<std::vector<std::string>>(), most);
}

std::string so_many(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

class FleetStatus final : public FleetCommand {
  Json ask(fleet::Prometheus& prometheus, const fleet::Settings& settings, WallTime now) override {
    return fleet_status_json(find_status(prometheus, settings, now));
  }

  void show(const Json& report) const override {
    const std::size_t causes = report["causes"].size();
    print(fmt::format("{}: {}. Answering: {}, {}.\n",
                      paint(text_of(report["status"]), colour_of(report["status"])),
                      causes == 0 ? "no alert" : so_many(causes, "cause"), so_many(report["nodes"], "node"),
                      so_many(report["fabric_daemons"], "fabric daemon")));
    if (!report["not_answering"].empty())
      print(wrap("Not answering: " + some_of(report["not_answering"]) + ".", 0, Colour::Yellow));
    if (!report["in_maintenance"].empty())
      print(wrap("In maintenance: " + some_of(report["in_maintenance"]) + ".", 0));
    show_not_seen(report);
    for (const Json& cause : report["causes"]) {
      print("\n" + wrap(text_of(cause["severity"]) + ": " + text_of(cause["message"]), 0,
                        colour_of(cause["severity"])));
      if (const Rule* rule = find_builtin_rule(text_of(cause["rule"]))) print(wrap(rule->summary, 2));
      if (cause["nodes"].size() > 1 || (cause["node"].is_null() && !cause["nodes"].empty()))
        print(wrap("Nodes: " + some_of(cause["nodes"]) + ".", 2));
      if (!cause["next_step"].is_null()) print(wrap("Next: " + text_of(cause["next_step"]), 2));
    }
  }

  Exit status_of(const Json& report) const override { return nagios_status(report["status"]); }
};

}  // namespace

void add_fleet_status(Options& group) {
  group.command("status", "Show what is wrong now, one entry for each cause", "rdmawatch fleet status",
                std::make_unique<FleetStatus>());
}

}  // namespace rdmawatch::cli
