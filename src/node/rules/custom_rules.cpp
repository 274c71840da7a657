// The user's own threshold rules.
#include "rdmawatch/base/text.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// The denominator that goes with `like`: the one of its own priority and bond member, else the port's sum.
std::optional<Growth> denominator(const CounterView& view, const CounterName& name, const SeriesKey& like,
                                  Duration window) {
  const Series* series =
      view.sibling(*name.counter, {nullptr, name.detail.empty() ? like.detail : name.detail, like.member});
  if (series != nullptr) return view.growth(*series, window);
  return name.detail.empty() ? view.growth({name.counter}, window) : std::nullopt;
}

// Nothing when it cannot be measured now.
std::optional<double> measure(const CustomRule& rule, const CounterView& view, std::optional<PortNumber> port,
                              const Observed& observed, const Growth& growth, const UsualRates& usual,
                              const RuleSettings& settings) {
  const Counter& counter = *observed.key.counter;
  if (!observed.usable) return std::nullopt;
  if (rule.measure == Measure::Value) return observed.series.value(counter);
  if (growth.span == Duration::zero()) return std::nullopt;
  if (static_cast<double>(growth.count) < settings.min_count) return 0;
  if (rule.measure == Measure::Growth) return counter.in_base_unit(growth.count);
  if (rule.measure == Measure::Rate) return growth.per_second() / counter.divisor;
  if (rule.measure == Measure::Ratio) {
    const auto below = denominator(view, *rule.per, observed.key, settings.window);
    if (!below) return std::nullopt;
    return per_packet(growth, *below, settings.min_packet_rate).value_or(0) / counter.divisor *
           rule.per->counter->divisor;
  }
  const auto normal = usual.of({view.device.id, port}, observed.key);
  if (!normal) return std::nullopt;
  // Where nothing is usual, one count a day stands in, so that the multiple is finite.
  return growth.per_second() / std::max(*normal, 1 / to_seconds(24h));
}

std::string describe_measure(const CustomRule& rule, double value, Duration span) {
  if (rule.measure == Measure::Value) return fmt::format("is {:g}", value);
  const std::string during = "in the last " + format_age(span);
  if (rule.measure == Measure::Growth) return fmt::format("grew by {:g} {}", value, during);
  if (rule.measure == Measure::Rate) return fmt::format("grew by {:.3g} a second {}", value, during);
  if (rule.measure == Measure::Ratio)
    return fmt::format("was {:.3g} times {} {}", value, to_string(*rule.per), during);
  return fmt::format("grew at {:.3g} times its usual rate {}", value, during);
}

void judge(const CustomRule& rule, const CounterView& view, std::optional<PortNumber> port,
           const UsualRates& usual, JudgementBuilder& current) {
  current.unknown_if_blind(view, {});
  view.each(*rule.counter.counter, [&](const Observed& observed) {
    if (!rule.counter.detail.empty() && observed.key.detail != rule.counter.detail) return;
    const Growth growth = view.growth(observed.series, current.settings.window);
    const auto value = measure(rule, view, port, observed, growth, usual, current.settings);
    if (!value || (rule.measure != Measure::Value && !growth.complete)) current.unknown();
    const auto severity = current.settings.grade(value.value_or(0));
    if (!severity) return;
    const bool by_priority = observed.key.counter->detail_label == "priority";
    current.raise({*severity,
                   fmt::format("{} {}; the {} threshold is {:g}.",
                               to_string(CounterName{observed.key.counter, observed.key.detail}),
                               describe_measure(rule, *value, growth.span), to_string(*severity),
                               *current.settings.threshold(*severity)),
                   rule.next_step,
                   {observed.key.member, by_priority ? observed.key.detail : ""},
                   observed.series.netdev});
  });
}

// The names under which the rule's devices have `counter`.
std::optional<std::vector<std::string_view>> statistics_of(const CustomRule& rule, const Counter& counter,
                                                           const Node& node, MonoTime since) {
  const Source source = counter.name == "ethtool_stat" ? Source::Ethtool : Source::DriverCounters;
  std::optional<std::vector<std::string_view>> names;
  const auto add = [&](const CounterSet& set) {
    for (const auto* entry : set.series_of(counter)) names->emplace_back(entry->first.detail);
  };
  for (const Device* device : node.devices()) {
    if (device->info ? !matches_any_port(rule.match, *device) : !rule.match.matches_device(device->entry))
      continue;
    const SourceState& state = device->sources[source];
    if (state.offered && (!state.last_success || state.last_success->mono <= since)) return std::nullopt;
    if (!names) names.emplace();
    add(device->counters);
    for (const auto& [number, port] : device->ports) {
      if (rule.match.matches(device->entry, port.info)) add(port.counters);
    }
  }
  return names;
}

}  // namespace

std::optional<std::vector<std::string>> absent_statistics(const CustomRule& rule, const Node& node,
                                                          MonoTime since) {
  std::vector<std::string> sentences;
  for (const CounterName* name : {&rule.counter, rule.per ? &*rule.per : nullptr}) {
    if (name == nullptr || name->counter->kind != CounterKind::Untyped) continue;
    const auto present = statistics_of(rule, *name->counter, node, since);
    if (!present) return std::nullopt;
    if (std::ranges::count(*present, name->detail) > 0) continue;
    std::string& sentence = sentences.emplace_back(
        fmt::format("the rule {} cannot fire: none of its ports has {}", rule.name, to_string(*name)));
    if (const auto known = parse_counter_name(name->detail)) {
      sentence += "; the catalog has it as " + to_string(*known);
    } else if (!present->empty()) {
      sentence += fmt::format("; the nearest is '{}'", nearest(name->detail, *present));
    }
  }
  return sentences;
}

Rule rule_of(const CustomRule& custom) {
  RuleSettings defaults;
  // The floor is for packets; few other counters ever grow that fast.
  if (custom.per && custom.per->counter->kind != CounterKind::Traffic) defaults.min_packet_rate = 0;
  custom.tuning.apply_to(defaults);
  const auto evaluate = [custom](RuleRun& run) {
    run.each_port([&](const PortView& view, JudgementBuilder& current) {
      if (custom.match.matches(view.device.entry, view.port.info))
        judge(custom, view, view.port.info.number, run.context.usual, current);
    });
    run.each_device([&](const CounterView& view, JudgementBuilder& current) {
      if (matches_any_port(custom.match, view.device))
        judge(custom, view, std::nullopt, run.context.usual, current);
    });
  };
  return {custom.name, defaults, evaluate, {}, custom.measure == Measure::BaselineMultiple};
}

}  // namespace rdmawatch
