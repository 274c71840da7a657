#include "rdmawatch/outputs/rule_reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/rules.hpp"

namespace rdmawatch {
namespace {

std::string describe_defaults(const Rule& rule) {
  const RuleSettings& defaults = rule.defaults;
  std::vector<std::string> parts;
  const auto add = [&](std::string_view key, const auto& value) {
    parts.push_back(fmt::format("`{}: {}`", key, value));
  };
  if (rule.uses(RuleSetting::Window)) add("window", format_duration(defaults.window));
  if (defaults.hold > Duration::zero()) add("for", format_duration(defaults.hold));
  if (defaults.clear_after != RuleSettings{}.clear_after)
    add("clear_after", format_duration(defaults.clear_after));
  for (const Severity severity : all_severities) {
    const Threshold limit = defaults.threshold(severity);
    const bool in_percent = (rule.measure == Measure::Share || rule.measure == Measure::Rise) && limit > 0.0;
    if (limit)
      add(to_string(severity), in_percent ? fmt::format("{:g}%", *limit * 100) : fmt::format("{:g}", *limit));
  }
  if (defaults.min_count > 0) add("min_count", defaults.min_count);
  if (rule.uses(RuleSetting::MinPacketRate)) add("min_packet_rate", defaults.min_packet_rate);
  if (defaults.long_warning) {
    add("long_window", format_duration(defaults.long_window));
    add("long_warning", *defaults.long_warning);
  }
  if (defaults.warning_frame_rate) add("warning_frame_rate", *defaults.warning_frame_rate);
  if (defaults.warning_count) add("warning_count", *defaults.warning_count);
  return join(parts, ", ");
}

std::string facts_of(const Rule& rule) {
  constexpr std::array raisers{"a node", "the fabric daemon", "a node, and the fabric daemon"};
  constexpr std::array conditions{"",
                                  " while the port is down",
                                  " while there is no link",
                                  " while there is a link",
                                  " on a bond",
                                  " if those errors are as recent and as grave"};
  constexpr std::array drains{"", "- **Drains:** while it is critical.\n",
                              "- **Drains:** yes, as a warning too.\n"};
  std::vector<std::string> stronger;
  stronger.reserve(rule.gives_way_to.size());
  for (const Precedence& other : rule.gives_way_to)
    stronger.push_back(
        fmt::format("`{}`{}", rule_of(other.rule).name, conditions.at(static_cast<std::size_t>(other.when))));
  return fmt::format("- **Do:** {}\n- **Defaults:** {}.\n- **Raised by:** {}.\n{}{}", rule.next_step,
                     describe_defaults(rule), raisers.at(static_cast<std::size_t>(rule.raised_by)),
                     drains.at(static_cast<std::size_t>(rule.drains)),
                     stronger.empty() ? "" : "- **Gives way to:** " + join(stronger, "; ") + ".\n");
}

}  // namespace

std::string update_runbook(std::string_view runbook) {
  constexpr auto generated = std::to_array<std::string_view>(
      {"- **Do:**", "- **Defaults:**", "- **Raised by:**", "- **Drains:**", "- **Gives way to:**"});
  std::string text;
  const Rule* awaiting_facts = nullptr;
  for (const std::string_view line : split(trim(runbook), '\n')) {
    if (line.starts_with("## ")) {
      const auto rule = std::ranges::find(builtin_rules(), line.substr(3), &Rule::name);
      awaiting_facts = rule != builtin_rules().end() ? &*rule : nullptr;
    }
    if (awaiting_facts != nullptr && line.starts_with("- "))
      text += facts_of(*std::exchange(awaiting_facts, nullptr));
    if (std::ranges::none_of(generated, [&](std::string_view start) { return line.starts_with(start); }))
      text.append(line) += '\n';
  }
  return text;
}

}  // namespace rdmawatch
