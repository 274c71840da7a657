#include "rdmawatch/outputs/rule_reference.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/rules.hpp"

namespace rdmawatch {
namespace {

constexpr std::string_view rules_heading =
    R"yaml(# Generated from src/health/rule_table.cpp. To update: RDMAWATCH_UPDATE=1 build/unit_tests "[docs]"
# Forwards the daemon's alerts under their own names. Thresholds and severities are set in rdmawatch.yaml.
# Only the fabric daemon's alerts have a check label. Their device is a node of the subnet, and alerts-promql.yml
# does not take them over.
groups:
  - name: rdmawatch-alerts
    rules:
      # A failed scrape ends a series at once, which would resolve its alert and page again afterwards. So an alert is
      # held for as long as its daemon does not answer, and for two minutes more.
      - record: rdmawatch:alert:held
        expr: |
          max_over_time(rdmawatch_alert[2m])
          or (rdmawatch:alert:held and on (job, instance) min_over_time(up[2m]) == 0)
)yaml";

// What the $words of a rule's description stand for.
// clang-format off
constexpr auto templates = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"$port", "{{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}"},
  {"$where", "{{ if $labels.check }}in the fabric of{{ else }}on{{ end }} {{ $labels.instance }}"},
  {"$netdev", "{{ with $labels.netdev }} ({{ . }}){{ end }}"},
  {"$priority", "{{ with $labels.priority }} on priority {{ . }}{{ end }}"},
  {"$instance", "{{ $labels.instance }}"},
  {"$device", "{{ $labels.device }}"},
  {"$check", "{{ $labels.check }}"},
  {"$direction", "{{ $labels.direction }}"},
  {"$peer", "{{ $labels.peer }}"},
  {"$rule", "{{ $labels.rule }}"},
});
// clang-format on

std::string expand(std::string_view description) {
  std::string text;
  while (!description.empty()) {
    const auto word = std::ranges::find_if(
        templates, [&](const auto& known) { return description.starts_with(known.first); });
    text += word != templates.end() ? word->second : description.substr(0, 1);
    description.remove_prefix(word != templates.end() ? word->first.size() : 1);
  }
  return text;
}

// The link to the runbook may lead nowhere on a phone, so this must be enough to act on.
std::string description_of(const Rule& rule) {
  constexpr std::string_view steps = "$steps";
  constexpr std::string_view fabric_socket = " --socket /run/rdmawatch-fabric/rdmawatch.sock";
  std::string text(rule.description);
  text.replace(text.find(steps), steps.size(), rule.next_step);
  const std::string option = rule.raised_by == RaisedBy::Both
                                 ? fmt::format("{{{{ if $labels.check }}}}{}{{{{ end }}}}", fabric_socket)
                             : rule.raised_by == RaisedBy::Fabric ? std::string(fabric_socket)
                                                                  : "";
  return fmt::format("{} For the details, run 'rdmawatch check{}' on $instance.", text, option);
}

// Each line after the first begins with `indent` spaces.
std::string fold(std::string_view text, std::size_t indent) {
  constexpr std::size_t columns = 120;
  std::string folded;
  std::size_t column = indent;
  for (const std::string_view word : split(text, ' ')) {
    const bool fits = column + 1 + word.size() <= columns;
    if (!folded.empty()) folded += fits ? " " : "\n" + std::string(indent, ' ');
    column = (fits ? column + 1 : indent) + word.size();
    folded += word;
  }
  return folded;
}

std::string alert_rule(std::string_view name, std::string_view expression, std::string_view summary,
                       std::string_view description, std::string_view page) {
  return fmt::format(R"(      - alert: {}
        expr: {}
        annotations:
          summary: {}
          description: >-
            {}
          runbook_url: >-
            {{{{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}}}/{}#{}
)",
                     name, expression, summary, fold(expand(description), 12), page, lowercase(name));
}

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

std::string render_alert_rules() {
  std::string text(rules_heading);
  std::string other_rules;
  for (const Rule& rule : builtin_rules()) {
    std::string expression = fmt::format(R"(rdmawatch:alert:held{{rule="{}"}})", rule.name);
    if (rule.also_in_promql)
      expression += fmt::format(" unless on (rule{}) rdmawatch:rule:in_promql",
                                rule.raised_by == RaisedBy::Both ? ", check" : "");
    text += "\n" + alert_rule(rule.name, expression, rule.summary, description_of(rule), "alerts.md");
    other_rules += fmt::format("            rule!=\"{}\",\n", rule.name);
  }
  return text + "\n      # Also catches the rules of a daemon that is newer than this file.\n" +
         alert_rule("RdmaCustomRule", "|\n          rdmawatch:alert:held{\n" + other_rules + "          }",
                    "A custom rdmawatch rule is firing.",
                    "$rule is firing for $port on $instance. Run 'rdmawatch check' there for the numbers.",
                    "prometheus.md");
}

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
