#include "api.hpp"
#include "rdmawatch/outputs/past_json.hpp"

namespace rdmawatch::api {
namespace {

Error not_ready() {
  return {"the first readings are not in yet", EAGAIN};
}

void note(const NodeExchange& call, const std::string& message) {
  call.engine.note({.at = call.now.wall, .kind = EventKind::Operator, .message = message});
}

void activate(const NodeExchange& call, const std::string& name, const Json& answer) {
  call.engine.state().queue().run_if_idle<Baseline>(
      [name](Store& store) { return store.activate_baseline(name); },
      [call, answer](Result<Baseline> baseline) {
        if (!baseline) return call.fail(baseline.error());
        note(call, "baseline " + baseline->name + " is now the active one");
        call.engine.change_health().use_baseline(std::move(*baseline));
        call.answer(answer);
      });
}

}  // namespace

void list_baselines(const NodeExchange& call) {
  using Summaries = std::vector<BaselineSummary>;
  call.engine.state().queue().run_if_idle<Summaries>(
      [](Store& store) { return store.baselines(); },
      [call](const Result<Summaries>& list) {
        list ? call.answer(baselines_json(*list, call.engine.health().baseline().name))
             : call.fail(list.error());
      });
}

void diff_baselines(const NodeExchange& call) {
  const NodeHealth& health = call.engine.health();
  if (!call.engine.ready()) return call.fail(not_ready());
  const std::vector<Baseline> at_hand{health.baseline(),
                                      health.take_baseline("now", BaselineKind::Manual, call.now)};
  call.engine.state().queue().run_if_idle<Json>(
      [at_hand, from = call.text("from").value_or(health.baseline().name),
       to = call.text("to").value_or("now")](Store& store) -> Result<Json> {
        const auto find = [&](const std::string& name) {
          const auto found = std::ranges::find(at_hand, name, &Baseline::name);
          return found != at_hand.end() ? Result(*found) : store.baseline(name);
        };
        const auto older = find(from);
        const auto newer = find(to);
        if (!older || !newer) return older ? newer.error() : older.error();
        // Growth runs from the earlier to the later, in whichever order they are named.
        const bool in_order = to == "now" || (from != "now" && older->taken <= newer->taken);
        return in_order ? difference_json(*older, *newer) : difference_json(*newer, *older);
      },
      [call](Result<Json> json) { json ? call.answer(std::move(*json)) : call.fail(json.error()); });
}

void save_baseline(const NodeExchange& call) {
  const std::string name = call.required("name");
  accept(check_baseline_name(name));
  if (!call.engine.ready()) return call.fail(not_ready());
  const Baseline baseline = call.engine.health().take_baseline(name, BaselineKind::Manual, call.now);
  // The totals go first: a baseline must never be ahead of them after a crash.
  call.engine.state().save(call.now, [call, baseline](const Status& saved) {
    if (!saved) return call.fail(saved.error());
    call.engine.state().queue().run_if_idle<Done>(
        [baseline, replace = call.flag("replace")](Store& store) {
          return store.add_baseline(baseline, replace);
        },
        [call, name = baseline.name](const Status& added) {
          if (!added) return call.fail(added.error());
          note(call, "baseline " + name + " saved");
          const bool active = call.flag("use") || call.engine.health().baseline().name == name;
          const Json answer{{"name", name}, {"active", active}};
          active ? activate(call, name, answer) : call.answer(answer);
        });
  });
}

void use_baseline(const NodeExchange& call) {
  activate(call, call.required("name"), {{"name", call.required("name")}, {"active", true}});
}

void delete_baseline(const NodeExchange& call) {
  const std::string name = call.required("name");
  call.engine.state().queue().run_if_idle<Done>([name](Store& store) { return store.delete_baseline(name); },
                                                [call, name](const Status& deleted) {
                                                  if (!deleted) return call.fail(deleted.error());
                                                  note(call, "baseline " + name + " deleted");
                                                  call.answer({{"name", name}, {"active", false}});
                                                });
}

}  // namespace rdmawatch::api
