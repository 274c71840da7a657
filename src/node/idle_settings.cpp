#include "rdmawatch/node/idle_settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/health/rules.hpp"

namespace rdmawatch {
namespace {

// The names under which the rule's devices have `counter`.
std::optional<std::vector<std::string_view>> statistics_of(const CustomRule& rule, const Counter& counter,
                                                           const Node& node, MonoTime since) {
  const Source source = counter.name == "ethtool_stat" ? Source::Ethtool : Source::DriverCounters;
  std::optional<std::vector<std::string_view>> names;
  const auto add = [&](const CounterSet& set) {
    for (const auto* entry : set.series_of(counter)) names->emplace_back(entry->first.detail);
  };
  for (const Device* device : node.devices()) {
    if (device->info ? !matches_any_port(rule.match, *device) : !rule.match.matches_device(device->entry))
      continue;
    const SourceState& state = device->sources[source];
    if (state.offered && (!state.last_success || state.last_success->mono <= since)) return std::nullopt;
    if (!names) names.emplace();
    add(device->counters);
    for (const auto& [number, port] : device->ports) {
      if (rule.match.matches(device->entry, port.info)) add(port.counters);
    }
  }
  return names;
}

}  // namespace

std::optional<std::vector<std::string>> absent_statistics(const CustomRule& rule, const Node& node,
                                                          MonoTime since) {
  std::vector<std::string> sentences;
  for (const CounterName* name : {&rule.counter, rule.per ? &*rule.per : nullptr}) {
    if (name == nullptr || name->counter->kind != CounterKind::Untyped) continue;
    const auto present = statistics_of(rule, *name->counter, node, since);
    if (!present) return std::nullopt;
    if (std::ranges::count(*present, name->detail) > 0) continue;
    std::string& sentence = sentences.emplace_back(
        fmt::format("the rule {} cannot fire: none of its ports has {}", rule.name, to_string(*name)));
    if (const auto known = parse_counter_name(name->detail)) {
      sentence += "; the catalog has it as " + to_string(*known);
    } else if (!present->empty()) {
      sentence += fmt::format("; the nearest is '{}'", nearest(name->detail, *present));
    }
  }
  return sentences;
}

std::optional<std::vector<std::string>> find_idle_selectors(const HealthSettings& settings, const Node& node,
                                                            const Listing& excluded) {
  for (const auto& [id, device] : node.all_devices()) {
    if (!device.sources[Source::Inventory].answered) return std::nullopt;
  }
  const auto matches_something = [&](const Selector& selector) {
    for (const auto& [id, device] : node.all_devices()) {
      const auto matches = [&, &entry = device.entry](const PortInfo& port) {
        return selector.matches(entry, port);
      };
      if (device.info ? std::ranges::any_of(device.info->ports, matches) ||
                            std::ranges::any_of(device.info->excluded_ports, matches)
                      : selector.matches_device(device.entry))
        return true;
    }
    return std::ranges::any_of(excluded,
                               [&](const DeviceEntry& entry) { return selector.matches_device(entry); });
  };
  std::vector<std::string> sentences;
  for (const auto& [key, selector] : selectors_of(settings, RaisedBy::Node)) {
    for (const Selector& item : selector.items()) {
      if (!matches_something(item))
        sentences.push_back(
            fmt::format("{}: '{}' matches no device or port of this node", key, to_string(item)));
    }
  }
  return sentences;
}

}  // namespace rdmawatch
