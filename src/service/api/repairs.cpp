#include "repairs.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/outputs/reports.hpp"

namespace rdmawatch::api {
namespace {

std::string short_text(const Exchange& call, const std::string& key) {
  const std::string text = printable(trim(call.text(key).value_or("")));
  if (text.size() > WorkPlan::longest_text)
    throw Exchange::Refused(fmt::format("the {} may be at most {} bytes long", key, WorkPlan::longest_text));
  return text;
}

Signature signature_of(const Exchange& call) {
  const std::string by = short_text(call, "by");
  return {by.empty() ? fmt::format("user {}", call.local_user.value_or(0)) : by, short_text(call, "note")};
}

// The parameter `port` has one name on each line. Without it, everything is meant.
Result<std::vector<NamedUnit>> units_of(const Engine& engine, const Exchange& call,
                                        const std::vector<Work>& known = {}) {
  const auto names = call.text("port");
  if (!names) return std::vector<NamedUnit>{{}};
  std::set<NamedUnit> all;
  for (const std::string_view name : split(*names, '\n')) {
    const auto units = engine.units_named(std::string(name));
    // What was taken out during the work has no other name left.
    const auto work = std::ranges::find(known, name, &Work::subject);
    if (!units && work == known.end()) return units.error();
    for (const NamedUnit& unit : units ? *units : std::vector{work->on}) all.insert(unit);
  }
  if (all.empty()) return Error{"the name of a port is empty", EINVAL};
  return std::vector(all.begin(), all.end());
}

void answer_when_saved(Engine& engine, const Exchange& call, const Json& answer) {
  engine.evaluate(call.now);
  engine.state().save(call.now, [call, answer](const Status& saved) {
    Json json = answer;
    if (!saved)
      json["advice"] = {"this lasts only until the daemon restarts, since it could not be stored: " +
                        saved.error().message};
    call.answer(std::move(json));
  });
}

void acknowledge(Engine& engine, const Exchange& call) {
  const std::string which = call.required("port");
  for (const NamedUnit& one : engine.units_named(which).value_or({})) {
    const std::set<UnitId> related = engine.units_related_to({one});
    for (const Work& work : engine.work().current()) {
      const UnitId& unit = work.on.unit;
      if (unit.contains(one.unit) || one.unit.contains(unit) ||
          std::ranges::any_of(related,
                              [&](const UnitId& other) { return other.port && unit.contains(other); }))
        return call.fail({fmt::format("nothing is accepted during the maintenance on {}; end that first, or "
                                      "confirm a repair with 'rdmawatch verify --clear'",
                                      work.subject()),
                          EEXIST});
    }
  }
  const auto done = engine.acknowledge(which, call.now, signature_of(call));
  done ? answer_when_saved(engine, call, acknowledgement_json(*done)) : call.fail(done.error());
}

void clear(Engine& engine, const Exchange& call) {
  const auto units = engine.units_named(call.required("port"));
  if (!units) return call.fail(units.error());
  const Signature signature = signature_of(call);
  if (call.flag("dry_run")) return call.answer({{"cleared", Json::array()}});
  answer_when_saved(engine, call, {{"cleared", alerts_json(engine.clear(*units, call.now, signature))}});
}

void report_on_links(Engine& engine, const Exchange& call) {
  constexpr std::size_t most_ends = 1024;
  const std::string which = call.required("port");
  const auto units = which == "*" && engine.verdict(call.now).ports > most_ends
                         ? Error{fmt::format("at most {} ports can be watched at once", most_ends), EINVAL}
                         : engine.units_named(which);
  if (!units) return call.fail(units.error());
  const auto ends = engine.report_on_links(*units, call.now);
  ends.empty() ? call.fail({fmt::format("'{}' has no cable", which), ENOENT})
               : call.answer(link_reports_json(ends, call.now.mono));
}

void start_work(Engine& engine, const Exchange& call) {
  static_cast<void>(call.required("for"));
  const WallTime end = call.now.wall + call.duration("for", {}, 1s, WorkPlan::longest);
  const std::string reason = short_text(call, "reason");
  if (reason.empty()) throw Exchange::Refused("maintenance needs a reason");
  const auto units = units_of(engine, call);
  if (!units) return call.fail(units.error());
  std::vector<Work> works;
  for (const NamedUnit& unit : *units)
    works.push_back({unit, reason, signature_of(call).by, call.now.wall, end});
  const Status started = engine.work().start(works);
  started ? answer_when_saved(engine, call, {{"started", maintenance_json(works)}})
          : call.fail(started.error());
}

void end_work(Engine& engine, const Exchange& call) {
  auto units = units_of(engine, call, engine.work().current());
  if (!units) return call.fail(units.error());
  // The other end of the same cables will do.
  const auto cable_ends = [&](const std::vector<NamedUnit>& named) {
    std::set<UnitId> ends = engine.units_related_to(named);
    std::erase_if(ends, [](const UnitId& unit) { return !unit.port; });
    return ends;
  };
  const std::set<UnitId> meant = cable_ends(*units);
  for (const Work& work : engine.work().current()) {
    const bool touches =
        std::ranges::any_of(meant, [&](const UnitId& end) { return end.device == work.on.unit.device; });
    if (const auto own = touches ? cable_ends({work.on}) : std::set<UnitId>();
        !own.empty() && std::ranges::includes(meant, own))
      units->push_back(work.on);
  }
  const auto ended = engine.work().end(*units, signature_of(call).by, call.now.wall);
  ended ? answer_when_saved(engine, call, {{"ended", maintenance_json(*ended)}}) : call.fail(ended.error());
}

void list_work(Engine& engine, const Exchange& call) {
  call.answer({{"maintenance", maintenance_json(engine.work().current())}});
}

}  // namespace

std::vector<Route> repair_routes(Engine& engine) {
  const auto on = [&engine](auto handle) { return std::bind_front(handle, std::ref(engine)); };
  return {{"ack", true, {"port", "by", "note"}, on(acknowledge)},
          {"link", false, {"port"}, on(report_on_links)},
          {"clear", true, {"port", "by", "note", "dry_run"}, on(clear)},
          {"maintenance", false, {}, on(list_work)},
          {"maintenance/start", true, {"port", "for", "reason", "by"}, on(start_work)},
          {"maintenance/end", true, {"port", "by"}, on(end_work)}};
}

}  // namespace rdmawatch::api
