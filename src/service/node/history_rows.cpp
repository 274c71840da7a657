#include "history_rows.hpp"

#include <algorithm>

namespace rdmawatch::api {

Status read_rows(Store& store, const HistoryQuery& query,
                 const std::function<bool(const std::string&)>& wanted,
                 const std::function<void(const HistoryRow&)>& take) {
  HistoryRow row{query.unit};
  Status read = store.history(
      query, wanted, [&](WallTime start, bool alerting, const std::string& series, const Movement& movement) {
        if (start != row.start || alerting != row.alerting)
          take(std::exchange(row, {query.unit, "", start, alerting}));
        row.series[series].add(movement);
      });
  if (read) take(row);
  return read;
}

std::vector<HistoryRow> unsaved_rows(NodeEngine& engine) {
  std::vector<HistoryRow> rows = engine.state().unsaved().history;
  std::ranges::move(engine.health().history().open_rows(), std::back_inserter(rows));
  return rows;
}

}  // namespace rdmawatch::api
