#include <algorithm>

#include "field.hpp"
#include "rdmawatch/base/listen_address.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/config/config.hpp"
#include "rdmawatch/health/rules.hpp"
#include "rdmawatch/model/growth_window.hpp"
#include "sections.hpp"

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
                      value.read_keys(
                          tuning_keys(tunings[rule.name],
                                      rule.uses(RuleSetting::LongWindow)
                                          ? std::vector<std::string_view>{"long_window", "long_warning"}
                                      : rule.uses(RuleSetting::FrameRate)
                                          ? std::vector<std::string_view>{"warning_frame_rate"}
                                          : std::vector<std::string_view>{}));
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

// "32GT/s x16"
PcieLink read_pcie_link(const Field& field) {
  std::string text = lowercase(field.text());
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == ','; });
  std::string_view rest = text;
  const double speed = take_number(rest).value_or(0);
  const std::uint64_t lanes = rest.starts_with("gt/sx") ? parse_unsigned(rest.substr(5)).value_or(0) : 0;
  if (speed <= 0 || lanes == 0 || lanes > 32)
    field.fail("'" + field.text() + "' is not a PCIe link; write it as 32GT/s x16");
  return {speed, static_cast<unsigned>(lanes)};
}

Expectation read_expectation(const Field& field) {
  Expectation expected;
  Keys keys = audit_expectation_keys(expected);
  keys.insert(
      keys.begin(),
      {
          {"match", [&](const Field& value) { expected.match = read_selector(value); }},
          {"active_ports", [&](const Field& value) { expected.active_ports = value.count(); }},
          {"rate", [&](const Field& value) { expected.rate = value.require(parse_bit_rate(value.text())); }},
          {"width",
           [&](const Field& value) {
             expected.lanes = static_cast<unsigned>(value.require(fabric::parse_lanes(value.text())));
           }},
          {"pcie", [&](const Field& value) { expected.pcie = read_pcie_link(value); }},
      });
  field.read_keys(keys);
  return expected;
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

CustomRule read_custom_rule(const Field& field, const HealthSettings& health) {
  CustomRule rule;
  std::optional<Measure> measure;
  const auto counter = [](const Field& value) {
    const CounterName name = value.require(parse_counter_name(value.text()));
    if (name.counter->kind == CounterKind::Untyped && name.detail.empty())
      value.fail("name the statistic too, as in " + to_string(name) + ":NAME");
    return name;
  };
  Keys keys = tuning_keys(rule.tuning, {});
  keys.insert(keys.begin(),
              {
                  {"name", [&](const Field& value) { rule.name = read_rule_name(value, health); }},
                  {"match", [&](const Field& value) { rule.match = read_selector(value); }},
                  {"counter", [&](const Field& value) { rule.counter = counter(value); }},
                  {"measure",
                   [&](const Field& value) {
                     measure =
                         static_cast<Measure>(value.choice({measure_names.begin(), measure_names.end()}));
                   }},
                  {"per", [&](const Field& value) { rule.per = counter(value); }},
                  {"fabric", [&](const Field& value) { rule.on_fabric = value.boolean(); }},
                  {"next_step", [&](const Field& value) { rule.next_step = printable(value.text()); }},
              });
  field.read_keys(keys);
  if (rule.name.empty()) field.fail("'name' is missing");
  if (rule.counter.counter == nullptr) field.fail("'counter' is missing");
  const bool is_gauge = rule.counter.counter->kind == CounterKind::Gauge;
  rule.measure = measure.value_or(rule.per ? Measure::Ratio : is_gauge ? Measure::Value : Measure::Growth);
  if ((rule.measure == Measure::Ratio) != rule.per.has_value())
    field.fail("'measure: ratio' and 'per' go together");
  if (is_gauge && rule.measure != Measure::Value)
    field.fail("this is a gauge, which does not grow; use 'measure: value'");
  if (rule.measure == Measure::BaselineMultiple && rule.counter.counter->name == "ethtool_stat")
    field.fail("ethtool_stat has no history to learn a usual rate from");
  if (!rule.tuning.info && !rule.tuning.warning && !rule.tuning.critical)
    field.fail("it needs a threshold: 'info', 'warning' or 'critical'");
  return rule;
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
  // These name rules, and so are read once the custom ones are known.
  std::optional<Field> tunings;
  std::vector<Field> overrides;
  root.read_keys({
      {"listen",
       [&](const Field& value) { value.require(parse_listen_address(config.listen = value.text())); }},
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
              {"lldp", [&](const Field& value) { config.sources.lldp = value.boolean(); }},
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
      {"expect",
       [&](const Field& value) {
         std::ranges::transform(value.items(), std::back_inserter(health.expectations), read_expectation);
       }},
      {"roce", [&](const Field& value) { read_roce(value, health.roce); }},
      {"probe", [&](const Field& value) { read_probe(value, config); }},
      {"fabric", [&](const Field& value) { read_fabric(value, config.fabric); }},
      {"rules", [&](const Field& value) { tunings = value; }},
      {"overrides", [&](const Field& value) { overrides = value.items(); }},
      {"custom_rules",
       [&](const Field& value) {
         for (const Field& item : value.items())
           health.custom_rules.push_back(read_custom_rule(item, health));
       }},
  });
  const std::vector<Rule> rules = all_rules(health);
  if (tunings) health.rules = read_tunings(*tunings, rules);
  for (const Field& item : overrides) health.overrides.push_back(read_override(item, rules));

  for (const CustomRule& rule : health.custom_rules) {
    for (const CounterName& name : {rule.counter, rule.per.value_or(rule.counter)}) {
      const std::string glob = escape_glob(name.detail);
      if (name.counter->name == "ethtool_stat" && std::ranges::count(config.extra_ethtool, glob) == 0)
        config.extra_ethtool.push_back(glob);
    }
  }
}

}  // namespace

Result<Config> parse_config(const std::string& text, const std::string& file_name) {
  Config config;
  const Status parsed = Field::parse(text, file_name, [&](const Field& root) { read_root(root, config); });
  if (!parsed) return parsed.error();
  return config;
}

}  // namespace rdmawatch
