#include "api.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch::api {
namespace {

Result<PastWindows> read_past(Store& store, const std::vector<UnitId>& units, WallTime since,
                              WallTime until) {
  PastWindows past;
  for (const UnitId& unit : units) {
    HistoryRow row{unit};
    const auto take = [&](WallTime start, bool alerting, const std::string& series,
                          const Movement& movement) {
      if (start != row.start || alerting != row.alerting)
        past[unit].add(std::exchange(row, {unit, "", start, alerting}));
      row.series[series].add(movement);
    };
    if (const Status read = store.history(
            {unit, since, until}, [](const std::string& /*series*/) { return true; }, take);
        !read)
      return read.error();
    past[unit].add(row);
  }
  return past;
}

}  // namespace

void diagnose_ports(const NodeExchange& call) {
  const Selector which = call.selector();
  const auto [from, until] = call.period(call.now.wall - call.duration("window", 5min, 1s, longest_window));
  const Duration window = until - from;
  if (window > longest_window)
    throw Exchange::Refused("a diagnosis covers at most " + format_duration(longest_window));
  const bool of_the_past = until < call.now.wall;
  const WallTime since = step_start(of_the_past ? from : from + history_step / 2);
  const WallTime end = of_the_past ? step_start(until - 1ms) + history_step : WallTime::max();
  const auto answer = [=](const PastWindows& past) {
    const NodeHealth& health = call.engine.health();
    const auto diagnoses =
        of_the_past ? diagnose_past(health, which, {since, std::min(end, call.now.wall)}, call.now, past)
                    : diagnose(health, which, window, call.now, past);
    if (diagnoses.empty() && call.text("port")) return call.fail(no_match(call));
    call.answer(diagnoses_json(diagnoses, call.engine.health()));
  };
  if (window <= history_step && !of_the_past) return answer({});

  std::vector<UnitId> units;
  for (const Device* device : call.engine.health().node().devices()) {
    if (!which.matches_device(device->entry)) continue;
    units.push_back({device->id});
    for (const auto& [number, port] : device->ports) units.push_back({device->id, number});
  }
  std::vector<HistoryRow> unsaved = call.engine.state().unsaved().history;
  std::ranges::move(call.engine.health().history().open_rows(), std::back_inserter(unsaved));
  call.engine.state().queue().run_if_idle<PastWindows>(
      [units, since, end](Store& store) { return read_past(store, units, since, end); },
      [answer, unsaved = std::move(unsaved), since, end](Result<PastWindows> past) {
        // Without the store, the answer says how little of the window it has seen.
        if (!past) return answer({});
        for (const HistoryRow& row : unsaved) {
          if (row.start >= since && row.start < end) (*past)[row.unit].add(row);
        }
        answer(*past);
      });
}

}  // namespace rdmawatch::api
