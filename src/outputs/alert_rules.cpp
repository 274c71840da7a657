// The generated part of config/prometheus/alerts.yml.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "rdmawatch/base/fold.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/outputs/rule_reference.hpp"

namespace rdmawatch {
namespace {

constexpr std::string_view last_written_line =
    "      # The rest is generated from src/health/rule_table.cpp. To update: RDMAWATCH_UPDATE=1 "
    "build/unit_tests \"[docs]\"\n";

// What the $words of a rule's description stand for.
// clang-format off
constexpr auto templates = std::to_array<std::pair<std::string_view, std::string_view>>({
  {"$port", "{{ $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}"},
  {"$where", "{{ if $labels.check }}in the fabric of{{ else }}on{{ end }} {{ $labels.instance }}"},
  {"$netdev", "{{ with $labels.netdev }} ({{ . }}){{ end }}"},
  {"$priority", "{{ with $labels.priority }} on priority {{ . }}{{ end }}"},
  // A switch's description may be that of many, and may hold anything.
  {"$argument", "{{ or $labels.guid $labels.device }}{{ with $labels.port }}/{{ . }}{{ end }}"},
  {"$cable", "{{ with $labels.far_end }} The far end is {{ . }}.{{ end }}{{ with $labels.serial }} The cable's serial is {{ . }}.{{ end }}"},
  {"$hosts", R"({{ with printf `count by (host) (rdmawatch:excuse:held{guid=%q,host!=""})` $labels.guid | query }} Hosts behind it, {{ len . }} in all:)"
             R"({{ range $count, $host := sortByLabel "host" . }}{{ if lt $count 64 }} {{ label "host" $host }}{{ end }}{{ end }}{{ if gt (len .) 64 }} and more{{ end }}.{{ end }})"},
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

// A template that looks up the alert's value and limit. Each look-up is a query, so a state gets none.
std::string numbers_of(const Rule& rule) {
  const auto sentence = [](std::string_view measure, std::string_view against, std::string_view number) {
    // Matching an empty guid would walk through all the GUIDs of the subnet. In vmalert, an absent label is
    // no string.
    constexpr std::string_view selector =
        "{{ $own := printf `{job=%q,instance=%q,rule=%q,check=%q,netdev=%q,port=%q,%s=%q}` "
        "(or $labels.job ``) (or $labels.instance ``) $labels.rule (or $labels.check ``) "
        "(or $labels.netdev ``) (or $labels.port ``) (or (and $labels.guid `guid`) `device`) "
        "(or $labels.guid $labels.device ``) }}";
    const auto with = [](std::string_view metric) {
      return fmt::format("{{{{ with printf `max(last_over_time({}%s[5m]))` $own | query }}}}", metric);
    };
    return fmt::format("{0}{1} The {2} is {3}{4}, and {5} {3}{6}.{6}", selector,
                       with("rdmawatch_alert_value"), measure, number, with("rdmawatch_alert_limit"), against,
                       "{{ end }}");
  };
  if (rule.id == RuleId::LinkDegraded)
    return sentence("rate", "should be", "{{ first . | value | humanize }}b/s");
  if (rule.measure == Measure::Growth)
    return sentence("count", "the limit is", "{{ first . | value | printf `%.0f` }}");
  if (rule.measure == Measure::State || rule.measure == Measure::Level) return "";
  return sentence("ratio", "the limit is", "{{ first . | value | printf `%.2g` }}");
}

// The link to the runbook may lead nowhere on a phone, so this must be enough to act on.
std::string description_of(const Rule& rule) {
  constexpr std::string_view steps = "$steps";
  constexpr std::string_view any_port = "verify PORT --for 15m --clear";
  constexpr std::string_view fabric_socket = " --socket /run/rdmawatch-fabric/rdmawatch.sock";
  const std::string socket = rule.raised_by == RaisedBy::Both
                                 ? fmt::format("{{{{ if $labels.check }}}}{}{{{{ end }}}}", fabric_socket)
                             : rule.raised_by == RaisedBy::Fabric ? std::string(fabric_socket)
                                                                  : "";
  std::string text(rule.description);
  text.replace(text.find(steps), steps.size(), rule.next_step);
  if (const auto at = text.find(any_port); at != std::string::npos)
    text.replace(at, any_port.size(), "verify $argument --for 15m --clear" + socket);
  // After the first sentence, which says what is wrong.
  if (rule.about == About::Cable) text.insert(text.find(". ") + 1, numbers_of(rule) + "$cable");
  return fmt::format("{} For the details, run 'rdmawatch check{}' on $instance.", text, socket);
}

std::string alert_rule(std::string_view name, std::string_view expression, std::string_view summary,
                       std::string_view description, std::string_view page) {
  constexpr std::size_t columns = 120;
  constexpr std::size_t indent = 12;
  return fmt::format(R"(      - alert: {}
        expr: {}
        annotations:
          summary: {}
          description: >-
            {}
          runbook_url: >-
            {{{{ or $externalLabels.rdmawatch_docs "/usr/share/doc/rdmawatch/docs" }}}}/{}#{}
)",
                     name, expression, summary,
                     join(fold(expand(description), columns - indent), "\n" + std::string(indent, ' ')), page,
                     lowercase(name));
}

}  // namespace

std::string update_alert_rules(std::string_view file) {
  std::string text(file.substr(0, file.find(last_written_line)));
  text += last_written_line;
  std::string other_rules;
  for (const Rule& rule : builtin_rules()) {
    std::string expression = fmt::format(
        "|\n          rdmawatch:alert:held{{rule=\"{0}\"}}\n          unless "
        "rdmawatch:alert:explained{{rule=\"{0}\"}}",
        rule.name);
    if (rule.also_in_promql)
      expression += fmt::format("\n          unless on (rule{}) rdmawatch:rule:in_promql",
                                rule.raised_by == RaisedBy::Both ? ", check" : "");
    text += "\n" + alert_rule(rule.name, expression, rule.summary, description_of(rule), "alerts.md");
    other_rules += fmt::format("            rule!=\"{}\",\n", rule.name);
  }
  return text + "\n      # Also catches the rules of a daemon that is newer than this file.\n" +
         alert_rule("RdmaCustomRule",
                    "|\n          rdmawatch:alert:held{\n" + other_rules +
                        "          } unless rdmawatch:alert:explained",
                    "A custom rdmawatch rule is firing.",
                    "$rule is firing for $port on $instance. Run 'rdmawatch check' there for the numbers.",
                    "prometheus.md");
}

}  // namespace rdmawatch
