#include "rdmawatch/health/work_plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "rdmawatch/base/json.hpp"
#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch {
namespace {

// No rule looks further back, so no alert can rest on older evidence.
constexpr Duration settled_for = longest_window + 1h;

Json stored_unit(const UnitId& unit) {
  return {unit.device.text, unit.port ? Json(*unit.port) : Json()};
}

UnitId unit_from(const Json& stored) {
  UnitId unit{{stored.at(0).get<std::string>()}};
  // Unlike `get`, this refuses a number that is not whole.
  if (!stored.at(1).is_null())
    unit.port = static_cast<PortNumber>(stored.at(1).get_ref<const Json::number_unsigned_t&>());
  return unit;
}

WallTime time_from(const Json& stored) {
  constexpr double year_2200 = 7.3e9;
  return from_unix_seconds(std::clamp(stored.get<double>(), 0.0, year_2200));
}

}  // namespace

std::string Work::subject() const {
  return on.unit.device.text.empty() ? "everything" : unit_name(on.device, on.unit.port);
}

Status WorkPlan::start(std::vector<Work> works) {
  if (current_.size() + works.size() > most_works)
    return Error{fmt::format("at most {} ports and devices can be in maintenance one by one", most_works),
                 EINVAL};
  for (Work& work : works) {
    const auto known = std::ranges::find(current_, work.on.unit, [](const Work& one) { return one.on.unit; });
    events_.push_back(
        {work.start, EventKind::Operator, work.on.unit, work.on.device,
         fmt::format("maintenance {} by {}, until {}: {}", known == current_.end() ? "started" : "changed",
                     work.by, format_dated(work.end), work.reason)});
    if (known != current_.end()) work.start = known->start;
    (known != current_.end() ? *known : current_.emplace_back()) = std::move(work);
  }
  changed_ = true;
  return Done{};
}

Result<std::vector<Work>> WorkPlan::end(const std::vector<NamedUnit>& units, const std::string& by,
                                        WallTime now) {
  const auto is_meant = [&](const Work& work) {
    return std::ranges::any_of(units,
                               [&](const NamedUnit& named) { return named.unit.contains(work.on.unit); });
  };
  std::vector<Work> ended;
  std::ranges::copy_if(current_, std::back_inserter(ended), is_meant);
  for (const Work& work : current_) {
    if (ended.empty() &&
        std::ranges::any_of(units, [&](const NamedUnit& named) { return work.on.unit.contains(named.unit); }))
      return Error{fmt::format("the maintenance is on {}, and can only be ended as a whole", work.subject()),
                   EEXIST};
  }
  std::erase_if(current_, is_meant);
  for (const Work& work : ended) finish(work, now, "ended by " + by);
  return ended;
}

void WorkPlan::finish(Work work, WallTime at, const std::string& how) {
  events_.push_back({at, EventKind::Operator, work.on.unit, work.on.device,
                     fmt::format("maintenance {}: {}", how, work.reason)});
  work.end = at;
  settle(work.on.unit, at);
  ended_.push_back(std::move(work));
}

void WorkPlan::settle(const UnitId& unit, WallTime now) {
  settled_[unit] = std::max(settled_[unit], now);
  changed_ = true;
}

std::vector<Work> WorkPlan::advance(WallTime now, Duration lag) {
  const auto is_over = [&](const Work& work) { return work.end <= now; };
  for (const Work& work : current_) {
    if (is_over(work)) finish(work, work.end, "ran out");
  }
  std::erase_if(current_, is_over);
  std::erase_if(settled_, [&](const auto& entry) { return now - entry.second > settled_for; });
  std::vector<Work> lately = ended_;
  std::erase_if(ended_, [&](const Work& work) { return now - work.end > lag || now < work.end; });
  return lately;
}

bool WorkPlan::covers(const UnitId& unit) const {
  return std::ranges::any_of(current_, [&](const Work& work) { return work.on.unit.contains(unit); });
}

std::map<UnitId, WallTime> WorkPlan::dealt_with_until() const {
  std::map<UnitId, WallTime> until = settled_;
  for (const Work& work : current_) until[work.on.unit] = work.end;
  return until;
}

std::string WorkPlan::serialize() const {
  Json stored{{"work", Json::array()}, {"settled", Json::array()}};
  for (const Work& work : current_) {
    stored["work"].push_back({{"unit", stored_unit(work.on.unit)},
                              {"name", work.on.device},
                              {"reason", work.reason},
                              {"by", work.by},
                              {"start", to_unix_seconds(work.start)},
                              {"end", to_unix_seconds(work.end)}});
  }
  for (const auto& [unit, at] : settled_)
    stored["settled"].push_back({{"unit", stored_unit(unit)}, {"at", to_unix_seconds(at)}});
  return to_text(stored);
}

Status WorkPlan::restore(const std::string& stored) try {
  const Json plan = Json::parse(stored);
  for (const Json& entry : plan.at("work")) {
    Work work{{unit_from(entry.at("unit")), entry.at("name").get<std::string>()},
              entry.at("reason").get<std::string>(),
              entry.at("by").get<std::string>(),
              time_from(entry.at("start")),
              time_from(entry.at("end"))};
    if (std::ranges::none_of(current_, [&](const Work& own) { return own.on.unit == work.on.unit; }))
      current_.push_back(std::move(work));
  }
  for (const Json& entry : plan.at("settled"))
    settled_.try_emplace(unit_from(entry.at("unit")), time_from(entry.at("at")));
  return Done{};
} catch (const Json::exception& failure) {
  return Error{fmt::format("the stored maintenance cannot be read, and is over: {}", failure.what())};
}

}  // namespace rdmawatch
