#include "../period.hpp"
#include "fleet.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/csv.hpp"

namespace rdmawatch::cli {
namespace {

std::string ratio_at(const Json& end) {
  return end["error_ratio"].is_null() ? ""
         : end["error_ratio"] == 0    ? "0"
                                      : fmt::format("{:.1e}", end["error_ratio"].get<double>());
}

void show_work_list(const Json& report) {
  print_verbatim(
      "rank,end_a,end_b,serial,down,drops,bad_days,error_ratio_a,error_ratio_b,damaged_packets_a,damaged_"
      "packets_b,alerts,earlier_serial\n");
  for (std::size_t rank = 1; const Json& cable : report["cables"]) {
    const Json& a = cable["a"];
    const Json& b = cable["b"];
    print_verbatim(fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{}\n", rank++,
                               csv_field(text_of(a["name"])), csv_field(text_of(b["name"])),
                               csv_field(text_of(cable["serial"])), cable["down"] == true ? "yes" : "no",
                               text_of(cable["drops"]), text_of(cable["bad_days"]), ratio_at(a), ratio_at(b),
                               text_of(a["damaged_packets"]), text_of(b["damaged_packets"]),
                               csv_field(join(cable["alerts"].get<std::vector<std::string>>(), " ")),
                               csv_field(text_of(cable["earlier_serial"]))));
  }
}

class FleetCables final : public FleetCommand {
  void declare_question(Options& options) override {
    period_.declare(options, "An age or a time, at most 90d back (default: 7d)");
    options.value("--worst", "N", worst_, "How many cables to list (default: 20)");
    options.flag("--csv", csv_, "Print CSV");
  }

  Json ask(fleet::Prometheus& prometheus, const fleet::Settings& settings, WallTime now) override {
    if (csv_ && prints_json()) throw CommandError("--csv and --json exclude each other", Exit::Usage);
    const auto [since, until] = period_.resolve(7 * 24h, now);
    if (until - since > 90 * 24h) throw CommandError("the period may be at most 90d long", Exit::Usage);
    const fleet::CableRanking ranking = rank_cables(
        prometheus, settings, {since, until}, count_flag("--worst", worst_.value_or("20"), 1, 100'000), now);
    Json report = cable_ranking_json(ranking, {since, until});
    for (std::size_t index = 0; index < ranking.cables.size(); ++index)
      report["cables"][index]["earlier_serial"] = or_null(ranking.cables[index].earlier_serial);
    return report;
  }

  void show(const Json& report) const override {
    if (csv_) {
      warn_of(report["not_seen"].get<std::vector<std::string>>());
      return show_work_list(report);
    }
    Table table({">#", "cable", ">error ratio", ">damaged", ">drops", ">bad days", "serial", ""});
    for (std::size_t rank = 1; const Json& cable : report["cables"]) {
      const Json& a = cable["a"];
      const Json& b = cable["b"];
      table.add(
          {{std::to_string(rank++)},
           {text_of(a["name"]), Colour::Bold},
           {ratio_at(a)},
           {text_of(a["damaged_packets"])},
           {text_of(cable["drops"])},
           {text_of(cable["bad_days"]), cable["repeat_offender"] == true ? Colour::Yellow : Colour::Plain},
           {text_of(cable["serial"])},
           {cable["down"] == true               ? "down"
            : cable["earlier_serial"].is_null() ? ""
                                                : "replaced",
            cable["down"] == true ? Colour::Red : Colour::Plain}});
      if (!b["name"].is_null())
        table.add({{""},
                   {text_of(b["name"])},
                   {ratio_at(b)},
                   {text_of(b["damaged_packets"])},
                   {""},
                   {""},
                   {""},
                   {""}});
    }
    const auto clock = [&](const char* key) {
      return format_clock(require(parse_moment(text_of(report[key]), {})), Instant::now().wall);
    };
    const std::string period = fmt::format("from {} to {}", clock("since"), clock("until"));
    if (report["cables"].empty()) {
      print(wrap(report["partial"] == true ? "Cannot tell: the answers were not whole."
                                           : fmt::format("No cable had errors, drops or alerts {}.", period),
                 0));
    } else {
      print(table.text() + "\n");
      print(wrap(fmt::format("Listed: {} of {} with trouble {}. Errors stand at the end that received them.",
                             report["cables"].size(), text_of(report["cables_with_trouble"]), period),
                 0, Colour::Faint));
    }
    show_not_seen(report);
  }

  Exit status_of(const Json& report) const override {
    return report["partial"] == true ? Exit::Failure : Exit::Success;
  }

  PeriodFlags period_;
  std::optional<std::string> worst_;
  bool csv_ = false;
};

}  // namespace

void add_fleet_cables(Options& group) {
  group.command("cables", "Rank the cables by their errors and drops: a technician's work list",
                "rdmawatch fleet cables --since 7d --csv", std::make_unique<FleetCables>());
}

}  // namespace rdmawatch::cli
