#include "api.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch::api {
namespace {

Result<PastWindows> read_past(Store& store, const std::vector<UnitId>& units, WallTime since) {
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
            {unit, since}, [](const std::string& /*series*/) { return true; }, take);
        !read)
      return read.error();
    past[unit].add(row);
  }
  return past;
}

}  // namespace

void diagnose_ports(const NodeExchange& call) {
  const Selector which = call.selector();
  const Duration window = call.duration("window", 5min, 1s, longest_window);
  const auto answer = [call, which, window](const PastWindows& past) {
    const auto diagnoses = diagnose(call.engine.health(), which, window, call.now, past);
    if (diagnoses.empty() && call.text("port")) return call.fail(no_match(call));
    call.answer(diagnoses_json(diagnoses, call.engine.health()));
  };
  if (window <= history_step) return answer({});

  std::vector<UnitId> units;
  for (const Device* device : call.engine.health().node().devices()) {
    if (!which.matches_device(device->entry)) continue;
    units.push_back({device->id});
    for (const auto& [number, port] : device->ports) units.push_back({device->id, number});
  }
  const WallTime since = step_start(call.now.wall - window + history_step / 2);
  std::vector<HistoryRow> unsaved = call.engine.state().unsaved().history;
  std::ranges::move(call.engine.health().history().open_rows(), std::back_inserter(unsaved));
  call.engine.state().queue().run_if_idle<PastWindows>(
      [units, since](Store& store) { return read_past(store, units, since); },
      [answer, unsaved = std::move(unsaved), since](Result<PastWindows> past) {
        // Without the store, the answer says how little of the window it has seen.
        if (!past) return answer({});
        for (const HistoryRow& row : unsaved) {
          if (row.start >= since) (*past)[row.unit].add(row);
        }
        answer(*past);
      });
}

}  // namespace rdmawatch::api
