#include "trend_writer.hpp"

#include <algorithm>

namespace rdmawatch::api {
namespace {

// The store's thread is kept busy for as long as an answer takes, and TCP clients may ask.
constexpr std::size_t most_points = 100'000;
constexpr std::size_t points_read_at_once = 4096;
constexpr std::size_t points_per_part = 256;

bool is_wanted(const TrendQuery& query, const SeriesKey& key) {
  if (query.counters.empty()) return is_headline(*key.counter);
  return std::ranges::any_of(query.counters, [&](const CounterName& name) {
    return name.counter == key.counter && (name.detail.empty() || name.detail == key.detail);
  });
}

}  // namespace

Result<TrendWriter> TrendWriter::begin(Store& store, JsonWriter& writer, const TrendQuery& query,
                                       const std::vector<NamedUnit>& units, std::vector<HistoryRow> unsaved) {
  const auto last_row = store.last_history_row();
  if (!last_row) return last_row.error();
  TrendWriter trends;
  trends.query_ = query;
  trends.unsaved_ = std::move(unsaved);
  trends.last_row_ = *last_row;
  for (const auto& [unit, device] : units) {
    if (const Status planned = trends.plan(store, unit, device); !planned) return planned.error();
  }
  writer.open({{"since", format_time(query.since)},
               {"until", format_time(query.until)},
               {"step_seconds", query.step / 1s},
               {"series", nullptr},
               {"simulated", query.simulated}},
              "series");
  return trends;
}

Status TrendWriter::visit(Store& store, HistoryQuery span,
                          const std::function<bool(const std::string&)>& wanted,
                          const Store::HistoryVisitor& visit) const {
  span.last_row = last_row_;
  span.until = std::min(span.until, query_.until + 1ms);
  Status read = store.history(span, wanted, visit);
  for (const HistoryRow& row : unsaved_) {
    if (row.unit != span.unit || row.start < span.since || row.start >= span.until) continue;
    for (const auto& [name, movement] : row.series) {
      if (wanted(name)) visit(row.start, row.alerting, name, movement);
    }
  }
  return read;
}

Status TrendWriter::plan(Store& store, const UnitId& unit, const std::string& device) {
  std::map<std::string, Trend> found;
  const auto wanted = [&](const std::string& name) {
    const auto key = parse_stored_name(name);
    return key && is_wanted(query_, *key);
  };
  Status read = visit(store, {unit, query_.since}, wanted,
                      [&](WallTime start, bool, const std::string& name, const Movement& movement) {
                        Trend& trend = found[name];
                        const WallTime step = step_start(start, query_.step);
                        if (trend.count == 0 || step != trend.last) ++trend.count;
                        trend.next = std::min(trend.next, step);
                        trend.last = std::max(trend.last, step);
                        trend.moved |= movement.growth > 0;
                      });
  if (!read) return read;

  const std::size_t first = trends_.size();
  for (auto& [name, trend] : found) {
    if (query_.counters.empty() && !trend.moved && !name.ends_with("_bytes//")) continue;
    trend.unit = unit;
    trend.device = device;
    trend.key = *parse_stored_name(name);
    points_ += trend.count;
    trends_.push_back(std::move(trend));
  }
  std::ranges::sort(trends_.begin() + static_cast<std::ptrdiff_t>(first), trends_.end(), {}, &Trend::key);
  if (points_ <= most_points) return Done{};
  return Error{"that is more than 100,000 points; name fewer ports or counters, or a longer step", EINVAL};
}

// Each row holds all of a unit's series, so one pass serves as many of them as fit, or else a stretch of one.
Status TrendWriter::read_ahead(Store& store) {
  const Trend& first = trends_.front();
  HistoryQuery span{first.unit, first.next};
  std::map<std::string, Trend*> filled;
  std::size_t count = 0;
  for (Trend& trend : trends_) {
    count += trend.count;
    if (!filled.empty() && (trend.unit != first.unit || count > points_read_at_once)) break;
    filled[stored_name(trend.key)] = &trend;
    span.since = std::min(span.since, trend.next);
  }
  if (first.count > points_read_at_once &&
      std::cmp_greater((first.last - first.next) / query_.step, points_read_at_once))
    span.until = first.next + query_.step * static_cast<int>(points_read_at_once);
  for (const auto& [name, trend] : filled) trend->next = span.until;
  return visit(
      store, span, [&](const std::string& name) { return filled.contains(name); },
      [&](WallTime start, bool alerting, const std::string& name, const Movement& movement) {
        TrendPoint& point = filled.at(name)->points[step_start(start, query_.step)];
        point.movement.add(movement);
        point.alerting |= alerting;
      });
}

Status TrendWriter::write_part(Store& store, JsonWriter& writer) {
  for (std::size_t written = 0; !trends_.empty();) {
    Trend& trend = trends_.front();
    if (!std::exchange(trend.begun, true))
      writer.open(series_json(trend.device, trend.unit.port, trend.key, trend.key.member), "points");
    if (!trend.points.empty()) {
      if (++written > points_per_part) return Done{};
      const auto point = trend.points.extract(trend.points.begin());
      writer.add(point_json(*trend.key.counter, point.key(), point.mapped()));
    } else if (trend.next > trend.last) {
      writer.close();
      trends_.pop_front();
    } else if (Status read = read_ahead(store); !read) {
      return read;
    }
  }
  writer.close();
  return Done{};
}

}  // namespace rdmawatch::api
