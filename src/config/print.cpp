#include <yaml-cpp/emitter.h>

#include <algorithm>

#include "rdmawatch/config/config.hpp"
#include "rdmawatch/health/rules.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

Json selector_json(const Selector& selector) {
  Json json = Json::object();
  if (selector.name) json["name"] = *selector.name;
  if (selector.pci) json["pci"] = *selector.pci;
  if (selector.port) json["port"] = *selector.port;
  if (selector.link_layer) json["link_layer"] = to_string(*selector.link_layer);
  if (selector.netdev) json["netdev"] = *selector.netdev;
  return json;
}

template <typename T, typename Convert>
Json list_json(const std::vector<T>& items, Convert convert) {
  Json list = Json::array();
  for (const T& item : items) list.push_back(convert(item));
  return list;
}

Json setting_json(bool value) {
  return value;
}
Json setting_json(Duration value) {
  return format_duration(value);
}
Json setting_json(double value) {
  const auto whole = static_cast<std::uint64_t>(std::min(value, 1e15));
  return static_cast<double>(whole) == value ? Json(whole) : Json(value);
}
Json setting_json(const Threshold& value) {
  return value ? setting_json(*value) : Json("off");
}

Json tuning_json(const RuleTuning& tuning) {
  Json json = Json::object();
  const auto put = [&](const char* key, const auto& value) {
    if (value) json[key] = setting_json(*value);
  };
  put("enabled", tuning.enabled);
  put("for", tuning.hold);
  put("clear_after", tuning.clear_after);
  put("window", tuning.window);
  put("info", tuning.info);
  put("warning", tuning.warning);
  put("critical", tuning.critical);
  put("min_count", tuning.min_count);
  put("min_packet_rate", tuning.min_packet_rate);
  put("long_window", tuning.long_window);
  put("long_warning", tuning.long_warning);
  put("warning_frame_rate", tuning.warning_frame_rate);
  return json;
}

Json effective_rule_json(const Rule& rule, const HealthSettings& health) {
  const RuleSettings settings = settings_for(rule, health);
  Json json =
      tuning_json({settings.enabled, settings.hold, settings.clear_after, settings.window, settings.info,
                   settings.warning, settings.critical, settings.min_count, settings.min_packet_rate,
                   settings.long_window, settings.long_warning, settings.warning_frame_rate});
  for (const char* key : {"long_window", "long_warning", "warning_frame_rate"}) {
    if (!rule.uses(key[0] == 'l' ? RuleSetting::LongWindow : RuleSetting::FrameRate)) json.erase(key);
  }
  return json;
}

Json override_json(const Override& entry) {
  Json rules = Json::object();
  for (const auto& [name, tuning] : entry.rules) rules[name] = tuning_json(tuning);
  return {{"match", selector_json(entry.match)}, {"rules", rules}};
}

Json expectation_json(const Expectation& expected) {
  Json json{{"match", selector_json(expected.match)}};
  if (expected.active_ports) json["active_ports"] = *expected.active_ports;
  if (expected.rate) json["rate"] = setting_json(expected.rate->bits_per_second / 1e9).dump() + "Gb/s";
  if (expected.lanes) json["width"] = std::to_string(*expected.lanes) + "X";
  if (expected.pcie) json["pcie"] = to_string(*expected.pcie);
  add_audit_expectations(json, expected);
  return json;
}

Json custom_rule_json(const CustomRule& rule) {
  Json json{{"name", rule.name},
            {"match", selector_json(rule.match)},
            {"counter", to_string(rule.counter)},
            {"measure", measure_names.at(static_cast<std::size_t>(rule.measure))}};
  if (rule.per) json["per"] = to_string(*rule.per);
  json.update(tuning_json(rule.tuning));
  if (!rule.next_step.empty()) json["next_step"] = rule.next_step;
  return json;
}

Json config_json(const Config& config) {
  const HealthSettings& health = config.health;
  Json intervals;
  for (const Source source : all_sources)
    intervals[std::string(to_string(source))] = format_duration(config.intervals[source]);
  Json rules;
  for (const Rule& rule : all_rules(health)) rules[rule.name] = effective_rule_json(rule, health);
  Json json{{"listen", config.listen}, {"sysfs_root", config.sysfs_root}};
  // Their defaults depend on who asks, and the output may be given to another user's daemon.
  if (config.state_dir) json["state_dir"] = *config.state_dir;
  if (config.socket) json["socket"] = *config.socket;
  json.update(Json{
      {"devices",
       {{"include", list_json(health.filter.include, selector_json)},
        {"exclude", list_json(health.filter.exclude, selector_json)},
        {"virtual_functions", list_json(health.virtual_functions, selector_json)}}},
      {"intervals", intervals},
      {"ethtool", {{"extra", config.extra_ethtool}}},
      {"sources",
       {{"optics", config.sources.optics},
        {"verbs_events", config.sources.verbs_events},
        {"lldp", config.sources.lldp},
        {"kernel_log", config.sources.kernel_log}}},
      {"compat", config.node_exporter_compat ? Json::array({"node_exporter"}) : Json::array()},
      {"boot_grace", format_duration(health.boot_grace)},
      {"history", {{"retention", format_duration(health.retention)}}},
      {"expect", list_json(health.expectations, expectation_json)},
      {"roce", roce_json(health.roce)},
      {"probe", probe_json(config)},
      {"fabric", fabric_json(config.fabric)},
      {"rules", rules},
      {"overrides", list_json(health.overrides, override_json)},
      {"custom_rules", list_json(health.custom_rules, custom_rule_json)},
  });
  return json;
}

void emit(YAML::Emitter& out, const Json& json) {
  if (!json.is_structured()) {
    out << (json.is_string() ? json.get<std::string>() : json.dump());
    return;
  }
  if (json.empty()) out << YAML::Flow;
  out << (json.is_object() ? YAML::BeginMap : YAML::BeginSeq);
  for (const auto& [key, value] : json.items()) {
    if (json.is_object()) out << key;
    emit(out, value);
  }
  out << (json.is_object() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string config_to_json(const Config& config) {
  return to_text(config_json(config));
}

std::string config_to_yaml(const Config& config) {
  YAML::Emitter out;
  emit(out, config_json(config));
  return std::string(out.c_str()) + "\n";
}

}  // namespace rdmawatch
