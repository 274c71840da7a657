// The keys under `rules`, `overrides` and `custom_rules`.
#include <fmt/format.h>

#include <algorithm>

#include "keys.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/topology/port_counters.hpp"
#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/model/growth_window.hpp"

namespace rdmawatch {
namespace {

using namespace codec;

// Whether the measure is a part of a whole: of the bits, of the packets or of the time.
bool is_share(const Rule& rule) {
  if (!rule.custom) return rule.measure == Measure::Share || rule.measure == Measure::BitErrorRatio;
  const std::string_view counted = rule.custom->counter.counter->name;
  if (!rule.custom->per) return rule.measure == Measure::Rate && counted.ends_with("_seconds");
  const Counter& whole = *rule.custom->per->counter;
  return whole.kind == CounterKind::Traffic && whole.name.ends_with("_packets") &&
         counted.ends_with("_packets") && rule.custom->counter.counter->kind != CounterKind::Traffic;
}

std::optional<double> highest_value(const Rule& rule) {
  if (rule.measure == Measure::Level) return 2;
  // To the fabric's own checks, any number only turns a severity on.
  if (is_share(rule) || (rule.measure == Measure::State && rule.raised_by != RaisedBy::Fabric)) return 1;
  return std::nullopt;
}

bool counts_errors_per_packet(const Rule& rule) {
  return rule.custom && rule.custom->per && rule.custom->per->counter->name.ends_with("_packets") &&
         rule.custom->counter.counter->kind == CounterKind::Error;
}

double read_limit(const Field& field, const Rule& rule) {
  double limit = field.number();
  const bool bare = !field.text().ends_with('%');
  if (is_share(rule) && bare && limit > 1 && limit <= 100) {
    field.warn(fmt::format("this measure cannot exceed 1, so {0:g} is read as {0:g}%; {1}", limit,
                           rule.measure == Measure::BitErrorRatio
                               ? "no working link has so many errors, and a usual limit is 1e-12"
                               : "write it so"));
    limit /= 100;
  } else if (bare && (is_share(rule) ? limit == 1 : counts_errors_per_packet(rule) && limit >= 1)) {
    field.warn(fmt::format("{0:g} means {1:g}%; write {0:g}% or {1:g}%", limit, limit * 100));
  }
  if (const auto highest = highest_value(rule); highest && limit > *highest)
    field.warn(fmt::format(
        "this measure cannot exceed {:g}, so {} is never reached; to turn a severity off, write 'off'",
        *highest, field.text()));
  return limit;
}

Codec<Threshold> threshold(const std::function<double(const Field&)>& read_number) {
  const auto read = [read_number](const Field& field) -> Threshold {
    if (field.is_null() || lowercase(field.text()) == "off" || lowercase(field.text()) == "false")
      return std::nullopt;
    return read_number(field);
  };
  return {read, [](const Threshold& value) { return value ? number().print(*value) : Json("off"); }};
}

// `config print` lists every key for every rule, so one that the rule ignores gets a warning only if it is
// changed.
template <typename T>
Codec<T> if_used(Codec<T> codec, const Rule& rule, RuleSetting setting, T RuleSettings::* member) {
  codec.read = [=, &rule, read = codec.read](const Field& field) {
    const T value = read(field);
    if (!rule.uses(setting) && value != rule.defaults.*member)
      field.warn("this rule does not use this setting");
    return value;
  };
  return codec;
}

Keys tuning_keys(RuleTuning& it, const Rule& rule) {
  using enum RuleSetting;
  const auto limit = threshold([&rule](const Field& field) { return read_limit(field, rule); });
  Keys keys{
      key("enabled", it.enabled, boolean()),
      key("for", it.hold, duration(0s, 7 * 24h)),
      key("clear_after", it.clear_after, duration(0s, 7 * 24h)),
      key("window", it.window, if_used(duration(100ms, longest_window), rule, Window, &RuleSettings::window)),
      key("info", it.info, limit),
      key("warning", it.warning, limit),
      key("critical", it.critical, limit),
      key("min_count", it.min_count, if_used(number(), rule, MinCount, &RuleSettings::min_count)),
      key("min_packet_rate", it.min_packet_rate,
          if_used(number(), rule, MinPacketRate, &RuleSettings::min_packet_rate)),
  };
  if (rule.uses(LongWindow)) {
    keys.push_back(key("long_window", it.long_window, duration(0s, longest_window)));
    keys.push_back(key("long_warning", it.long_warning, limit));
  }
  if (rule.uses(FrameRate))
    keys.push_back(key("warning_frame_rate", it.warning_frame_rate, threshold(&Field::number)));
  if (rule.uses(WarningCount))
    keys.push_back(key("warning_count", it.warning_count, threshold(&Field::number)));
  return keys;
}

void check_long_window(const Field& field, const RuleTuning& tuning, const Rule& rule) {
  RuleSettings tuned = rule.defaults;
  tuning.apply_to(tuned);
  if (tuned.long_warning && tuned.long_warning != rule.defaults.long_warning &&
      tuned.long_window == Duration::zero())
    field.warn("'long_warning' does nothing, since the long window is off; set 'long_window' too");
}

Codec<RuleTunings> tunings(const HealthSettings& health) {
  const auto keys_of = [](RuleTunings& it, const std::vector<Rule>& rules) {
    Keys keys;
    for (const Rule& rule : rules) {
      const auto tuning = record<RuleTuning>(
          [&rule](RuleTuning& one) { return tuning_keys(one, rule); },
          [&rule](const Field& field, const RuleTuning& one) { check_long_window(field, one, rule); });
      keys.push_back({rule.name,
                      [&it, &rule, tuning](const Field& field) { it[rule.name] = tuning.read(field); },
                      [&it, &rule, tuning] {
                        return it.contains(rule.name) ? tuning.print(it.at(rule.name)) : Json();
                      }});
    }
    return keys;
  };
  const auto read = [keys_of, &health](const Field& field) {
    RuleTunings it;
    field.read_keys(keys_of(it, all_rules(health)));
    return it;
  };
  return {read, [keys_of, &health](RuleTunings it) { return print_keys(keys_of(it, all_rules(health))); }};
}

// Every setting of every rule, whether or not the config names it.
RuleTunings tunings_in_effect(const HealthSettings& health) {
  RuleTunings all;
  for (const Rule& rule : all_rules(health)) {
    const RuleSettings it = settings_for(rule, health);
    all[rule.name] = {it.enabled,      it.hold,         it.clear_after,
                      it.window,       it.info,         it.warning,
                      it.critical,     it.min_count,    it.min_packet_rate,
                      it.long_window,  it.long_warning, it.warning_frame_rate,
                      it.warning_count};
  }
  return all;
}

Codec<Override> override_entry(const HealthSettings& health) {
  const auto keys_of = [&health](std::optional<Selector>& match, RuleTunings& rules) -> Keys {
    return {key("match", match, selector()), key("rules", rules, tunings(health))};
  };
  const auto read = [keys_of](const Field& field) {
    std::optional<Selector> match;
    RuleTunings rules;
    field.read_keys(keys_of(match, rules));
    if (!match) field.fail("'match' is missing");
    if (rules.empty()) field.warn("it names no rule, so it does nothing");
    return Override{*match, rules};
  };
  const auto print = [keys_of](Override entry) {
    std::optional match = entry.match;
    return print_keys(keys_of(match, entry.rules));
  };
  return {read, print};
}

std::string read_rule_name(const Field& field, const HealthSettings& health) {
  std::string name = field.text();
  const auto is_word = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
  };
  if (name.size() > 64 || !std::ranges::all_of(name, is_word) ||
      std::isdigit(static_cast<unsigned char>(name[0])) != 0) {
    field.fail("a rule's name is a letter and then up to 63 letters, digits or underscores");
  }
  if (std::ranges::count(builtin_rules(), name, &Rule::name) +
          std::ranges::count(health.custom_rules, name, &CustomRule::name) >
      0) {
    field.fail("there is already a rule named '" + name + "'");
  }
  return name;
}

CounterName read_counter_name(const Field& field) {
  CounterName name = field.require(parse_counter_name(field.text()));
  if (name.counter->kind == CounterKind::Untyped && name.detail.empty())
    field.fail("name the statistic too, as in " + to_string(name) + ":NAME");
  return name;
}

// A custom rule while its keys are read or printed.
struct CustomRuleKeys {
  Keys keys(const HealthSettings& health) {
    const Codec<CounterName> counter{read_counter_name,
                                     [](const CounterName& name) { return to_string(name); }};
    Keys all{
        key("name", it.name,
            Codec<std::string>{[&health](const Field& field) { return read_rule_name(field, health); }}),
        key("match", it.match, selector()),
        key("counter", it.counter, counter),
        key("measure", measure, choice<Measure>({measure_names.begin(), measure_names.end()})),
        key("per", it.per, counter),
    };
    for (const Field::Key& tuning : tuning_keys(it.tuning, rule))
      all.push_back(once_measure_is_known.defer(tuning));
    all.push_back(
        key("next_step", it.next_step,
            Codec<std::string>{[](const Field& field) { return printable(field.text()); },
                               [](const std::string& step) { return step.empty() ? Json() : Json(step); }}));
    all.push_back(key("fabric", it.on_fabric,
                      Codec<bool>{&Field::boolean, [](bool on) { return on ? Json(true) : Json(); }}));
    return all;
  }

  CustomRule it;
  std::optional<Measure> measure{};
  Rule rule{};
  LaterReads once_measure_is_known{};
};

void check_custom_rule(const Field& field, const CustomRule& rule) {
  if ((rule.measure == Measure::Ratio) != rule.per.has_value())
    field.fail("'measure: ratio' and 'per' go together");
  if (rule.counter.counter->kind == CounterKind::Gauge && rule.measure != Measure::Value)
    field.fail("this is a gauge, which does not grow; use 'measure: value'");
  if (rule.measure == Measure::BaselineMultiple && rule.counter.counter->name == "ethtool_stat")
    field.fail("ethtool_stat has no history to learn a usual rate from");
  if (!rule.on_fabric) return;
  if (rule.measure == Measure::BaselineMultiple)
    field.fail("the fabric learns no usual rates, so 'fabric: true' needs another measure");
  for (const CounterName& name : {rule.counter, rule.per.value_or(rule.counter)}) {
    if (!fabric::pma_of(*name.counter))
      field.fail(fmt::format("the fabric cannot read {}; 'rdmawatch fabric counters' shows what it can",
                             to_string(name)));
  }
}

CustomRule read_custom_rule(const Field& field, const HealthSettings& health) {
  CustomRuleKeys read;
  CustomRule& rule = read.it;
  field.read_keys(read.keys(health));
  if (rule.name.empty()) field.fail("'name' is missing");
  if (rule.counter.counter == nullptr) field.fail("'counter' is missing");
  const bool is_gauge = rule.counter.counter->kind == CounterKind::Gauge;
  rule.measure = read.measure.value_or(rule.per   ? Measure::Ratio
                                       : is_gauge ? Measure::Value
                                                  : Measure::Growth);
  check_custom_rule(field, rule);
  read.rule = rule_of(rule);
  read.once_measure_is_known.run();
  if (!rule.tuning.info && !rule.tuning.warning && !rule.tuning.critical)
    field.fail("it needs a threshold: 'info', 'warning' or 'critical'");
  if (const RuleSettings own = rule_of(rule).defaults; !own.info && !own.warning && !own.critical)
    field.warn("every threshold is off, so it fires only where 'rules' or 'overrides' gives it one");
  return rule;
}

}  // namespace

Keys rule_keys(HealthSettings& health, LaterReads& later) {
  Field::Key rules = key("rules", health.rules, tunings(health));
  rules.print = [&health] { return tunings(health).print(tunings_in_effect(health)); };
  // One by one, so that each sees the names of those before it.
  const auto read_custom = [&health](const Field& field) {
    for (const Field& item : field.items()) health.custom_rules.push_back(read_custom_rule(item, health));
  };
  const auto print_custom = [&health] {
    Json json = Json::array();
    for (const CustomRule& rule : health.custom_rules)
      json.push_back(print_keys(CustomRuleKeys{rule, rule.measure}.keys(health)));
    return json;
  };
  return {later.defer(rules),
          later.defer(key("overrides", health.overrides, list(override_entry(health)))),
          {"custom_rules", read_custom, print_custom}};
}

}  // namespace rdmawatch
