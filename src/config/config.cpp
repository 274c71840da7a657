#include "rdmawatch/config/config.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "keys.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// A statistic that a rule needs is read without being listed.
void add_needed_statistics(Config& config) {
  for (const CustomRule& rule : config.health.custom_rules) {
    for (const CounterName& name : {rule.counter, rule.per.value_or(rule.counter)}) {
      const std::string glob = escape_glob(name.detail);
      if (name.counter->name == "ethtool_stat" && std::ranges::count(config.extra_ethtool, glob) == 0)
        config.extra_ethtool.push_back(glob);
    }
  }
}

Json config_json(Config config) {
  LaterReads unused;
  return print_keys(config_keys(config, unused));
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

Result<Config> parse_config(const std::string& text, const std::string& file_name) {
  Config config;
  auto warnings = Field::parse(text, file_name, [&](const Field& root) {
    LaterReads later;
    root.read_keys(config_keys(config, later));
    later.run();
  });
  if (!warnings) return warnings.error();
  config.warnings = std::move(*warnings);
  add_needed_statistics(config);
  return config;
}

std::string config_to_json(const Config& config) {
  return to_text(config_json(config));
}

std::string config_to_yaml(const Config& config) {
  YAML::Emitter out;
  emit(out, config_json(config));
  return std::string(out.c_str()) + "\n";
}

}  // namespace rdmawatch
