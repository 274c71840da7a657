// Where and when a job or pod ran.
#include <algorithm>

#include "rdmawatch/base/statistics.hpp"
#include "rdmawatch/base/text.hpp"
#include "scene.hpp"

namespace rdmawatch::fleet {
namespace {

constexpr Duration searched = 35 * 24h;
constexpr Duration search_step = 5min;
constexpr Duration longest_pause = 15min;  // within one run

// Our labels namespace and pod each give way to a target's own of that name.
std::vector<std::string> matchers_for(const Workload& workload) {
  if (!workload.job.empty()) return {is("hpc_job", workload.job)};
  std::vector<std::string> matchers;
  for (const std::string& space :
       {is("exported_namespace", workload.pod_namespace),
        is("namespace", workload.pod_namespace) + "," + is("exported_namespace", "")}) {
    matchers.push_back(space + "," + is("exported_pod", workload.pod));
    matchers.push_back(space + "," + is("pod", workload.pod) + "," + is("exported_pod", ""));
  }
  return matchers;
}

// Each ends within a step after the run does.
std::vector<Period> runs_in(const Series& presence) {
  std::vector<Period> runs;
  for (const Point& point : presence.points) {
    if (runs.empty() || point.at - runs.back().until > longest_pause)
      runs.push_back({point.at - search_step});
    runs.back().until = point.at;
  }
  return runs;
}

Period choose(const std::vector<Period>& runs, const Workload& workload, std::optional<WallTime> at,
              WallTime now) {
  if (!at && runs.size() == 1) return runs.front();
  std::vector<std::string> times;
  for (const Period& run : runs) {
    if (at && run.since <= *at && *at <= run.until + longest_pause) return run;
    times.push_back(
        fmt::format("from about {} to {}", format_clock(run.since, now), format_clock(run.until, now)));
  }
  std::ranges::reverse(times);
  throw NoAnswer(at ? fmt::format("{} did not use RDMA at {}, but {}", to_string(workload),
                                  format_clock(*at, now), join_some(times))
                    : fmt::format("{} ran more than once: {}; choose one with --at", to_string(workload),
                                  join_some(times)));
}

}  // namespace

WorkloadRun find_run(Inquiry& inquiry, const Workload& workload, std::optional<WallTime> at, WallTime now) {
  // Past now, since some servers leave the newest steps out.
  const WallTime horizon = std::min(at.value_or(now) + 24h, now + search_step);
  for (const std::string& matchers : matchers_for(workload)) {
    const std::string info = inquiry.metric("workload_info", matchers);
    const auto presence =
        inquiry.steps(fmt::format("count(last_over_time({}{}))", info, range_of(search_step)),
                      {horizon - searched, horizon}, search_step);
    std::vector<Period> runs = presence.empty() ? std::vector<Period>() : runs_in(presence.front());
    if (runs.empty() && !inquiry.at(info + range_of(search_step), now).empty())
      runs = {{now - search_step, now}};
    if (runs.empty()) continue;
    const Period rough = choose(runs, workload, at, now);

    WorkloadRun run{.start = rough.since + search_step};
    Names clusters;
    for (const Series& use : inquiry.samples(info, {rough.since, run.start}))
      run.start = std::min(run.start, use.points.front().at);
    for (const Series& use : inquiry.at(info + range_of(3 * search_step), rough.until + search_step))
      run.end = std::max(run.end, use.points.back().at);
    for (const Series& use :
         inquiry.at(fmt::format("last_over_time({}{})", info,
                                range_of(std::max(run.end - rough.since, search_step) + 1s)),
                    run.end)) {
      run.nodes.insert(inquiry.node_of(use));
      run.ports.insert(Place{inquiry.node_of(use), use["device"], use["port"]}.key());
      clusters.insert(use["cluster"]);
    }
    if (run.nodes.empty() || run.nodes.contains(""))
      throw NoAnswer(fmt::format("the series of {} have no label '{}'; check fleet.node_label",
                                 to_string(workload), inquiry.node_label()));
    if (clusters.size() > 1)
      throw NoAnswer(fmt::format("{} ran in several clusters: {}; choose one with --label cluster=NAME",
                                 to_string(workload), join_some({clusters.begin(), clusters.end()})));

    // A short job is shown for longer than it ran. The median is proof against a wrong clock.
    std::vector<WallTime> ends;
    for (const Series& end :
         inquiry.at(inquiry.metric("workload_end_timestamp_seconds", matchers) + "[3m]", run.end + 2min)) {
      if (std::abs(end.value() - to_unix_seconds(run.end)) < to_seconds(2min) &&
          end.points.back().at >= run.end)
        ends.push_back(from_unix_seconds(end.value()));
    }
    run.running = ends.empty() && !inquiry.at(info, now).empty() && now - run.end < 2min;
    if (!ends.empty()) run.end = std::min(quantile(ends, 0.5), now);
    return run;
  }
  require_data(inquiry, at ? Period{*at - longest_pause, *at} : Period{now - searched, now}, now);
  throw NoAnswer(
      fmt::format("Prometheus knows no {} that used RDMA in the {} days before {}{}. Name its nodes and the "
                  "time with --nodes and --at",
                  to_string(workload), searched / 24h, format_clock(std::min(horizon, now), now),
                  inquiry.gaps().empty() ? "" : " (" + *inquiry.gaps().begin() + ")"));
}

}  // namespace rdmawatch::fleet
