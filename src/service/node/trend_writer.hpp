#pragma once

#include <deque>

#include "rdmawatch/outputs/past_json.hpp"

namespace rdmawatch::api {

struct TrendQuery {
  std::vector<CounterName> counters;  // empty: RDMA traffic, and every error or congestion counter that moved
  WallTime since;
  WallTime until;
  Duration step;
  bool simulated = false;
};

// Writes the answer to `history` in parts, holding only a few thousand points at a time.
class TrendWriter {
 public:
  // Counts the points of each series and begins the answer, unless there are too many. `unsaved` adds to the
  // store.
  static Result<TrendWriter> begin(Store& store, JsonWriter& writer, const TrendQuery& query,
                                   const std::vector<NamedUnit>& units, std::vector<HistoryRow> unsaved);
  Status write_part(Store& store, JsonWriter& writer);

 private:
  struct Trend {
    UnitId unit;
    std::string device;
    SeriesKey key;
    std::size_t count = 0;
    WallTime next = WallTime::max();  // the start of the first point that has yet to be read
    WallTime last;
    bool moved = false;
    bool begun = false;
    std::map<WallTime, TrendPoint> points{};
  };

  Status visit(Store& store, HistoryQuery span, const std::function<bool(const std::string&)>& wanted,
               const Store::HistoryVisitor& visit) const;
  Status plan(Store& store, const UnitId& unit, const std::string& device);
  Status read_ahead(Store& store);

  TrendQuery query_;
  std::vector<HistoryRow> unsaved_;
  RowNumber last_row_{};  // those after it were among the unsaved
  std::deque<Trend> trends_;
  std::size_t points_ = 0;
};

}  // namespace rdmawatch::api
