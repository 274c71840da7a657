#include "api.hpp"
#include "history_rows.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch::api {
namespace {

Result<PastWindows> read_past(Store& store, const std::vector<UnitId>& units, WallTime since,
                              WallTime until) {
  PastWindows past;
  for (const UnitId& unit : units) {
    if (const Status read = read_rows(
            store, {unit, since, until}, [](const std::string& /*series*/) { return true; },
            [&](const HistoryRow& row) { past[unit].add(row); });
        !read)
      return read.error();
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
  call.engine.state().queue().run_if_idle<PastWindows>(
      [units, since, end](Store& store) { return read_past(store, units, since, end); },
      [answer, unsaved = unsaved_rows(call.engine), since, end](Result<PastWindows> past) {
        // Without the store, the answer says how little of the window it has seen.
        if (!past) return answer({});
        for (const HistoryRow& row : unsaved) {
          if (row.start >= since && row.start < end) (*past)[row.unit].add(row);
        }
        answer(*past);
      });
}

}  // namespace rdmawatch::api
