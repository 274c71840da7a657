#include "fleet.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/units.hpp"
#include "rdmawatch/fleet/host_list.hpp"

namespace rdmawatch::cli {
namespace {

void show_headline(const Json& report) {
  const Json& suspects = report["suspects"];
  const bool has_lead = !suspects.empty() && suspects[0]["kind"] != "possible";
  const bool clean = report["verdict"] == "no_fault_seen";
  const std::string finding = has_lead ? text_of(suspects[0]["message"])
                              : clean  ? "nothing was wrong with these nodes' links or cards."
                                       : "no fault was found, but not everything could be seen.";
  print(wrap(fmt::format("{}: {}", clean ? "no fault seen" : text_of(report["verdict"]), finding), 0,
             clean                            ? Colour::Green
             : report["verdict"] == "network" ? Colour::Red
                                              : Colour::Yellow));

  std::string context;
  if (const auto count = report["nodes_that_gave_up"].get<unsigned>(); count > 0)
    context = has_lead ? fmt::format("{} peer{} then gave up connections. ", count, count == 1 ? "" : "s")
                       : fmt::format("{} node{} gave up connections, as happens when a peer is killed. ",
                                     count, count == 1 ? "" : "s");
  const Json& missing = report["nodes_without_data"];
  context += fmt::format(
      "{} of {} nodes have data{}.", report["nodes"].size() - missing.size(), report["nodes"].size(),
      missing.empty() ? "" : "; there is none of " + join_some(missing.get<std::vector<std::string>>()));
  if (has_lead && suspects[0]["earlier_drops"] > 0)
    context += fmt::format(" This cable also dropped {} in the week before.",
                           format_times(suspects[0]["earlier_drops"].get<unsigned>()));
  print(wrap(context, 0));
  if (has_lead && !suspects[0]["next_step"].is_null())
    print(wrap("Next: " + text_of(suspects[0]["next_step"]), 0));
}

class FleetIncident final : public FleetCommand {
  void declare_question(Options& options) override {
    options.value("--job", "ID", job_, "A Slurm job");
    options.value("--pod", "NAMESPACE/NAME", pod_, "A Kubernetes pod");
    options.value("--nodes", "LIST", nodes_, "Or these nodes, such as gpu[001-064],login1");
    options.value("--at", "TIME", at_,
                  "When it went wrong: 02:13, a date and time, or an age (default: the job's end, or now)");
    options.value("--around", "DURATION", around_,
                  "How far to look before and after that, at most 6h (default: 5m)");
    options.flag("--all", all_, "Show every suspect and the whole timeline");
  }

  Json ask(fleet::Prometheus& prometheus, const fleet::Settings& settings, WallTime now) override {
    if (std::ranges::count(std::array{job_.has_value(), pod_.has_value(), nodes_.has_value()}, true) != 1)
      throw CommandError("name one of --job, --pod and --nodes", Exit::Usage);
    fleet::IncidentQuestion question{.around = duration_flag("--around", around_.value_or("5m"), 1s, 6h)};
    if (at_) question.at = moment_flag("--at", *at_, now);
    if (question.at > now + 1min)
      throw CommandError("--at is in the future: " + format_clock(*question.at, now), Exit::Usage);
    if (question.at) question.at = std::min(*question.at, now);
    if (nodes_) question.nodes = require(fleet::parse_host_list(*nodes_), Exit::Usage);
    if (job_) question.workload = Workload{std::string(trim(*job_))};
    if (job_ && question.workload->job.empty()) throw CommandError("--job needs a job's id", Exit::Usage);
    if (pod_) {
      const auto parts = split(trim(*pod_), '/');
      if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
        throw CommandError("write --pod as NAMESPACE/NAME", Exit::Usage);
      question.workload = Workload{"", std::string(parts[0]), std::string(parts[1])};
    }
    return incident_json(investigate(prometheus, settings, question, now));
  }

  void show_some(std::string_view heading, const std::vector<std::string>& lines, std::size_t usual) const {
    if (lines.empty()) return;
    print("\n" + paint(heading, Colour::Bold) + "\n");
    const std::size_t shown = all_ ? lines.size() : std::min(usual, lines.size());
    for (std::size_t index = 0; index < shown; ++index) print(wrap_item(lines[index]));
    if (shown < lines.size())
      print(paint(fmt::format("  and {} more, which --all shows", lines.size() - shown), Colour::Faint) +
            "\n");
  }

  void show(const Json& report) const override {
    constexpr std::size_t usual_suspects = 5;
    constexpr std::size_t usual_events = 12;
    show_headline(report);
    show_not_seen(report);
    std::vector<std::string> others;
    std::vector<std::string> possible;
    for (const Json& suspect : report["suspects"]) {
      if (suspect["kind"] == "possible")
        possible.push_back(text_of(suspect["message"]));
      else if (&suspect != &report["suspects"].front())
        others.push_back(text_of(suspect["message"]));
    }
    show_some("Also at fault", others, usual_suspects);
    show_some("Possible, but the job's traffic may not have met it", possible, usual_suspects);
    const WallTime at = time_of(report["at"]);
    std::vector<std::string> events;
    for (const Json& seen : report["timeline"])
      events.push_back(fleet::clock_near(time_of(seen["time"]), at) + " " + text_of(seen["message"]));
    show_some("Timeline", events, usual_events);
    print("\n" + wrap(fmt::format("Looked at {} to {}, around {}{}.",
                                  fleet::clock_near(time_of(report["since"]), at),
                                  fleet::clock_near(time_of(report["until"]), at),
                                  report["at_is_end"] == true ? "its end at " : "",
                                  format_moment(at, Instant::now().wall)),
                      0, Colour::Faint));
  }

  std::optional<std::string> job_, pod_, nodes_, at_, around_;
  bool all_ = false;
};

}  // namespace

void add_fleet_incident(Options& group) {
  group.command("incident", "Was it the network that broke a job, and which part?",
                "rdmawatch fleet incident --nodes 'gpu[01-64]' --at 02:13",
                std::make_unique<FleetIncident>());
}

}  // namespace rdmawatch::cli
