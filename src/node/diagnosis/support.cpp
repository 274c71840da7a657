// The measurements cover one window. Where a conclusion rests on more, this adds the row that shows it.
#include <fmt/format.h>

#include <algorithm>

#include "examination.hpp"

namespace rdmawatch {
namespace {

// The row that measures the same thing as the alert's rule.
std::string row_for(const Alert& alert) {
  using enum RuleId;
  constexpr auto rows = std::to_array<std::pair<RuleId, std::string_view>>({{SymbolErrors, "symbol errors"},
                                                                            {LinkErrors, "damaged packets"},
                                                                            {PortFlapping, drops_row},
                                                                            {LinkDowned, drops_row},
                                                                            {PortDown, drops_row},
                                                                            {Retransmits, "retransmissions"},
                                                                            {EcnMarking, "ECN marks"},
                                                                            {Congestion, "wait to send"}});
  if (alert.key.is_of(PfcStorm) || alert.key.is_of(PfcPauseGrowth))
    return "pauses " + alert.key.part.direction;
  const auto* row =
      std::ranges::find_if(rows, [&](const auto& entry) { return alert.key.is_of(entry.first); });
  return row != rows.end() ? std::string(row->second) : "";
}

std::string amount_of(Measure measure, double value) {
  if (measure == Measure::BitErrorRatio) return fmt::format("a ratio of {:.1e}", value);
  return measure == Measure::Share && value >= 1e-3 ? format_percent(value) : fmt::format("{:.3g}", value);
}

Measurement measurement_of(const Alert& alert, std::string name) {
  if (alert.clearing)
    return {std::move(name), Outcome::Trouble,
            "until " + format_clock(alert.clearing->since, alert.clearing->until)};
  const auto number = number_behind(alert);
  // A rule may have a second reason to fire.
  if (!number || number->value < number->limit) return {std::move(name), Outcome::Trouble, "firing"};
  return {std::move(name), Outcome::Trouble,
          amount_of(number->measure, number->value) +
              (number->window > Duration::zero() ? " over " + format_duration(number->window) : ""),
          std::nullopt, number->limit ? amount_of(number->measure, *number->limit) : ""};
}

Measurement* find_row(std::vector<Step>& steps, std::string_view name) {
  for (Step& step : steps) {
    if (const auto row = std::ranges::find(step.measurements, name, &Measurement::name);
        row != step.measurements.end())
      return &*row;
  }
  return nullptr;
}

}  // namespace

void add_support(std::vector<Step>& steps, const Conclusion& conclusion, const PortView& view) {
  if (view.knows_state && view.up() == false && conclusion.is_trouble())
    steps.push_back(
        {"state", {{"port state", Outcome::Trouble, describe_state(*view.status), std::nullopt, "ACTIVE"}}});
  if (!conclusion.basis) return;
  Measurement* row = find_row(steps, row_for(*conclusion.basis));
  if (row == nullptr || (conclusion.basis->clearing && row->outcome != Outcome::Trouble)) {
    steps.push_back({"state", {measurement_of(*conclusion.basis, conclusion.basis->key.rule)}});
  } else if (row->outcome != Outcome::Trouble) {
    // The value stays that of the window.
    const std::optional<double> value = row->value;
    *row = measurement_of(*conclusion.basis, row->name);
    row->value = value;
  }
}

void mark_drops(std::vector<Step>& steps, std::uint64_t drops) {
  if (Measurement* row = find_row(steps, drops_row))
    *row = {row->name, Outcome::Trouble, std::to_string(drops), static_cast<double>(drops), "1"};
}

}  // namespace rdmawatch
