// The user's own threshold rules.
#include <algorithm>

#include "rdmawatch/health/link_rules.hpp"
#include "rdmawatch/health/measures.hpp"

namespace rdmawatch {
namespace {

// The denominator that goes with `like`: the one of its own priority and bond member, else the port's sum.
std::optional<Growth> denominator(const PortEvidence& port, const CounterName& name, const SeriesKey& like,
                                  Duration window) {
  const Series* series =
      port.sibling(*name.counter, {nullptr, name.detail.empty() ? like.detail : name.detail, like.member});
  if (series != nullptr) return port.growth(*series, window);
  return name.detail.empty() ? port.growth({name.counter}, window) : std::nullopt;
}

// Nothing when it cannot be measured now.
std::optional<double> measure(const CustomRule& rule, const LinkContext& link, const Observed& observed,
                              const Growth& growth, const RuleSettings& settings) {
  const Counter& counter = *observed.key.counter;
  if (!observed.usable) return std::nullopt;
  if (rule.measure == Measure::Value) return observed.series.value(counter);
  if (growth.span == Duration::zero()) return std::nullopt;
  if (static_cast<double>(growth.count) < settings.min_count) return 0;
  if (rule.measure == Measure::Growth) return counter.in_base_unit(growth.count);
  if (rule.measure == Measure::Rate) return growth.per_second() / counter.divisor;
  if (rule.measure == Measure::Ratio) {
    const auto below = denominator(link.port, *rule.per, observed.key, settings.window);
    if (!below) return std::nullopt;
    return per_packet(growth, *below, settings.min_packet_rate).value_or(0) / counter.divisor *
           rule.per->counter->divisor;
  }
  const auto normal = link.usual_rate ? link.usual_rate(observed.key) : std::nullopt;
  if (!normal) return std::nullopt;
  // Where nothing is usual, one count a day stands in, so that the multiple is finite.
  return growth.per_second() / std::max(*normal, 1 / to_seconds(24h));
}

}  // namespace

void judge_custom_rule(const LinkContext& link, JudgementBuilder& judgement) {
  const CustomRule& rule = *judgement.rule.custom;
  judgement.unknown_if_blind(link.port, {});
  for (const Observed& observed : link.port.observe(*rule.counter.counter)) {
    const SeriesKey& key = observed.key;
    if (!rule.counter.detail.empty() && key.detail != rule.counter.detail) continue;
    const Growth growth = link.port.growth(observed.series, judgement.settings.window);
    const auto value = measure(rule, link, observed, growth, judgement.settings);
    if (!value || (rule.measure != Measure::Value && !growth.complete)) judgement.unknown();
    if (const auto severity = judgement.settings.grade(value.value_or(0))) {
      judgement.raise(*severity, *value, details::Custom{{key.counter, key.detail}, rule.per, growth.span})
          .on({key.member, key.counter->detail_label == "priority" ? key.detail : ""},
              observed.series.netdev);
    }
  }
}

}  // namespace rdmawatch
