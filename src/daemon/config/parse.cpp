#include <algorithm>

#include "field.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/daemon/config.hpp"
#include "rdmawatch/health/rule.hpp"
#include "rdmawatch/http/message.hpp"

namespace rdmawatch {
namespace {

using Keys = std::vector<Field::Key>;

Selector read_selector(const Field& field) {
  if (!field.is_map()) return field.require(parse_selector(field.text()));
  Selector selector;
  field.read_keys({
      {"name", [&](const Field& value) { selector.name = value.text(); }},
      {"pci", [&](const Field& value) { selector.pci = value.text(); }},
      {"port", [&](const Field& value) { selector.port = PortNumber{value.count()}; }},
      {"link_layer",
       [&](const Field& value) {
         selector.link_layer = static_cast<LinkLayer>(value.choice({"Unknown", "InfiniBand", "Ethernet"}));
       }},
      {"netdev", [&](const Field& value) { selector.netdev = value.text(); }},
  });
  return selector;
}

std::vector<Selector> read_selectors(const Field& field) {
  std::vector<Selector> selectors;
  std::ranges::transform(field.items(), std::back_inserter(selectors), read_selector);
  return selectors;
}

Threshold read_threshold(const Field& field) {
  if (field.is_null() || lowercase(field.text()) == "off" || lowercase(field.text()) == "false")
    return std::nullopt;
  return field.number();
}

Keys tuning_keys(RuleTuning& tuning, const std::vector<std::string_view>& extra_names) {
  Keys keys{
      {"enabled", [&](const Field& value) { tuning.enabled = value.boolean(); }},
      {"for", [&](const Field& value) { tuning.hold = value.duration(0s, 7 * 24h); }},
      {"clear_after", [&](const Field& value) { tuning.clear_after = value.duration(0s, 7 * 24h); }},
      {"window", [&](const Field& value) { tuning.window = value.duration(100ms, longest_window); }},
      {"info", [&](const Field& value) { tuning.info.emplace(read_threshold(value)); }},
      {"warning", [&](const Field& value) { tuning.warning.emplace(read_threshold(value)); }},
      {"critical", [&](const Field& value) { tuning.critical.emplace(read_threshold(value)); }},
      {"min_count", [&](const Field& value) { tuning.min_count = value.number(); }},
      {"min_packet_rate", [&](const Field& value) { tuning.min_packet_rate = value.number(); }},
  };
  const Keys extra{
      {"long_window", [&](const Field& value) { tuning.long_window = value.duration(0s, longest_window); }},
      {"long_warning", [&](const Field& value) { tuning.long_warning.emplace(read_threshold(value)); }},
      {"warning_frame_rate",
       [&](const Field& value) { tuning.warning_frame_rate.emplace(read_threshold(value)); }},
  };
  std::ranges::copy_if(extra, std::back_inserter(keys),
                       [&](const Field::Key& key) { return std::ranges::count(extra_names, key.name) > 0; });
  return keys;
}

RuleTunings read_tunings(const Field& field, std::span<const Rule> rules) {
  RuleTunings tunings;
  Keys keys;
  for (const Rule& rule : rules) {
    keys.push_back({rule.name, [&](const Field& value) {
                      value.read_keys(tuning_keys(tunings[rule.name], rule.extra_keys));
                    }});
  }
  field.read_keys(keys);
  return tunings;
}

Override read_override(const Field& field, std::span<const Rule> rules) {
  std::optional<Selector> match;
  RuleTunings tunings;
  field.read_keys({
      {"match", [&](const Field& value) { match = read_selector(value); }},
      {"rules", [&](const Field& value) { tunings = read_tunings(value, rules); }},
  });
  if (!match) field.fail("'match' is missing");
  return {*match, tunings};
}

void read_intervals(const Field& field, PerSource<Duration>& intervals) {
  Keys keys;
  PerSource<bool> given;
  for (const Source source : all_sources) {
    keys.push_back({to_string(source), [&, source](const Field& value) {
                      intervals[source] = value.duration(10ms, 1h);
                      given[source] = true;
                    }});
  }
  field.read_keys(keys);
  using enum Source;
  for (const auto& [follower, leader] : {std::pair{DriverCounters, Counters},
                                         {Resources, Counters},
                                         {Pcie, Inventory},
                                         {Speed, Inventory},
                                         {Link, Optics},
                                         {Temperature, Optics}}) {
    if (!given[follower]) intervals[follower] = intervals[leader];
  }
}

void read_root(const Field& root, Config& config) {
  HealthSettings& health = config.health;
  const std::span<const Rule> rules = builtin_rules();
  root.read_keys({
      {"listen",
       [&](const Field& value) { value.require(http::parse_listen_address(config.listen = value.text())); }},
      {"sysfs_root", [&](const Field& value) { config.sysfs_root = value.text(); }},
      {"state_dir", [&](const Field& value) { config.state_dir = value.text(); }},
      {"socket", [&](const Field& value) { config.socket = value.text(); }},
      {"devices",
       [&](const Field& devices) {
         devices.read_keys(
             {{"include", [&](const Field& value) { health.filter.include = read_selectors(value); }},
              {"exclude", [&](const Field& value) { health.filter.exclude = read_selectors(value); }},
              {"virtual_functions",
               [&](const Field& value) { health.virtual_functions = read_selectors(value); }}});
       }},
      {"intervals", [&](const Field& value) { read_intervals(value, config.intervals); }},
      {"ethtool",
       [&](const Field& ethtool) {
         ethtool.read_keys({{"extra", [&](const Field& value) {
                               for (const Field& item : value.items())
                                 config.extra_ethtool.push_back(item.text());
                             }}});
       }},
      {"sources",
       [&](const Field& sources) {
         sources.read_keys(
             {{"optics", [&](const Field& value) { config.sources.optics = value.boolean(); }},
              {"verbs_events", [&](const Field& value) { config.sources.verbs_events = value.boolean(); }},
              {"kernel_log", [&](const Field& value) { config.sources.kernel_log = value.boolean(); }}});
       }},
      {"compat",
       [&](const Field& value) {
         for (const Field& item : value.items())
           config.node_exporter_compat = item.choice({"node_exporter"}) == 0;
       }},
      {"boot_grace", [&](const Field& value) { health.boot_grace = value.duration(0s, 24h); }},
      {"history",
       [&](const Field& history) {
         history.read_keys(
             {{"retention", [&](const Field& value) { health.retention = value.duration(1h, 400 * 24h); }}});
       }},
      {"rules", [&](const Field& value) { health.rules = read_tunings(value, rules); }},
      {"overrides",
       [&](const Field& value) {
         for (const Field& item : value.items()) health.overrides.push_back(read_override(item, rules));
       }},
  });
}

}  // namespace

Result<Config> parse_config(const std::string& text, const std::string& file_name) {
  Config config;
  const Status parsed = Field::parse(text, file_name, [&](const Field& root) { read_root(root, config); });
  if (!parsed) return parsed.error();
  return config;
}

}  // namespace rdmawatch
