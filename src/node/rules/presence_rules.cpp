// Rules on whether devices are there and ports are up.
#include <algorithm>
#include <set>

#include "../measures.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/port_meaning.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

// The ports that one `expect` entry matches.
struct ExpectedPorts {
  unsigned present = 0;
  unsigned of_missing_devices = 0;
  unsigned accounted_for = 0;  // up, or with an alert of their own if they are not
  std::map<UnitId, std::string> never_up;
  bool complete = true;  // every device has been read

  // How many of the ports that were never up should be.
  unsigned owed(const Expectation& expected) const {
    const unsigned wanted = expected.active_ports.value_or(present + of_missing_devices);
    return wanted - std::min(wanted, accounted_for + of_missing_devices);
  }
};

bool is_missing(const RuleContext& context, const DeviceId& id, const AcceptedDevice& device) {
  return !context.node.all_devices().contains(id) && is_watched(device, context.settings);
}

ExpectedPorts count_expected(const RuleContext& context, const Expectation& expected) {
  ExpectedPorts ports;
  for (const Device* device : context.node.devices()) {
    ports.complete &= device->info || !expected.match.matches_device(device->entry);
    for (const auto& [number, port] : device->ports) {
      if (port.info.representor || !expected.match.matches(device->entry, port.info)) continue;
      const PortView view(*device, port, context.now.mono);
      const AcceptedPort* accepted = find_accepted(context.accepted, view.unit());
      ++ports.present;
      if (view.up() != false || view.link.awaits_subnet_manager || (accepted != nullptr && accepted->up)) {
        ++ports.accounted_for;
      } else {
        ports.never_up[view.unit()] = unit_name(device->entry.name, number);
      }
    }
  }
  for (const auto& [id, device] : context.accepted) {
    if (!is_missing(context, id, device)) continue;
    for (const auto& [number, port] : device.ports) {
      if (expected.match.matches(device.entry, port.info) && (port.up || !expected.active_ports))
        ++ports.of_missing_devices;
    }
  }
  return ports;
}

// Whether one port could count for both selectors. Of a card that is not there, only the globs can tell.
bool may_overlap(const Node& node, const Selector& one, const Selector& other) {
  for (const Device* device : node.devices()) {
    for (const auto& [number, port] : device->ports) {
      if (one.matches(device->entry, port.info) && other.matches(device->entry, port.info)) return true;
    }
  }
  const auto nested = [](const std::optional<std::string>& left, const std::optional<std::string>& right) {
    return !left || !right || glob_matches(*left, *right) || glob_matches(*right, *left);
  };
  const auto alike = [](const auto& left, const auto& right) { return !left || !right || left == right; };
  const bool comparable = (one.name && other.name) || (one.pci && other.pci) ||
                          (one.netdev && other.netdev) || (one.link_layer && other.link_layer);
  return comparable && nested(one.name, other.name) && nested(one.pci, other.pci) &&
         nested(one.netdev, other.netdev) && alike(one.port, other.port) &&
         alike(one.link_layer, other.link_layer);
}

// For what concerns an `expect` entry as a whole; its selector stands where a device's name would. Entries
// that overlap may lack the same port, so the first one's alert tells of them all.
void judge_expectations(
    RuleRun& run, const std::string& next_step,
    const std::function<std::optional<std::string>(const Expectation&, const ExpectedPorts&)>& shortfall_of) {
  const RuleContext& context = run.context;
  std::vector<std::pair<const Selector*, UnitId>> raised;
  for (const Expectation& expected : context.settings.expectations) {
    const ExpectedPorts ports = count_expected(context, expected);
    const std::string name = to_string(expected.match);
    const UnitId unit{{fmt::format("expect:{}#{}", name, expected.active_ports.value_or(0))}};
    if (std::ranges::any_of(raised, [&](const auto& earlier) { return earlier.second == unit; })) continue;
    run.judge(unit, {.name = name}, {}, [&](JudgementBuilder& judgement) {
      if (!ports.complete || context.booting()) return judgement.unknown();
      const auto shortfall = shortfall_of(expected, ports);
      if (!shortfall || !judgement.settings.grade(1)) return;
      for (const auto& [match, first] : raised) {
        if (may_overlap(context.node, *match, expected.match))
          return run.judgements.at(first).findings.front().also.push_back({.details = *shortfall});
      }
      judgement.raise_at(1, *shortfall, next_step);
      raised.emplace_back(&expected.match, unit);
    });
  }
}

void device_missing(RuleRun& run) {
  const RuleContext& context = run.context;
  const std::string& next_step = run.rule.next_step;
  for (const auto& [id, device] : context.accepted) {
    const bool missing = is_missing(context, id, device);
    if (!is_watched(device, context.settings)) continue;
    const std::vector<PortInfo> ports = device.port_infos();
    run.judge({id}, device.entry, ports, [&, &known = device](JudgementBuilder& judgement) {
      if (!missing) return;
      if (context.booting() && !known.seen_since_start) return judgement.unknown();
      const std::string place = known.entry.pci_address.empty() ? "" : " at " + known.entry.pci_address;
      judgement.raise_at(1, fmt::format("The device{} is gone.", place),
                         fmt::format("{} {}", next_step, how_to_accept(context, known.entry)));
    });
  }
  judge_expectations(
      run, next_step,
      [](const Expectation& expected, const ExpectedPorts& ports) -> std::optional<std::string> {
        const bool none_at_all = !expected.active_ports && ports.present + ports.of_missing_devices == 0;
        if (!none_at_all && ports.owed(expected) <= ports.never_up.size()) return std::nullopt;
        return fmt::format("Ports that match {}: {} expected, {} found.", to_string(expected.match),
                           expected.active_ports.value_or(1), ports.present);
      });
}

std::string down_reasons(const PortView& view) {
  std::string text;
  if (const auto* reading = view.device.latest<LinkReading>(Source::Link, view.now)) {
    for (const NetdevLink& link : reading->links) {
      if (link.port == view.port.info.number && !link.down_reason.empty())
        text += fmt::format(" The driver of {} says: {}.", link.netdev, link.down_reason);
    }
  }
  return text;
}

void port_down(RuleRun& run) {
  const RuleContext& context = run.context;
  std::set<UnitId> expected_up;
  for (const Expectation& expected : context.settings.expectations) {
    const ExpectedPorts ports = count_expected(context, expected);
    if (!ports.complete || ports.owed(expected) < ports.never_up.size()) continue;
    for (const auto& [unit, name] : ports.never_up) expected_up.insert(unit);
  }
  judge_expectations(
      run, "Find which of them should be cabled, and check its cable and switch port.",
      [&](const Expectation& expected, const ExpectedPorts& ports) -> std::optional<std::string> {
        std::vector<std::string> candidates;
        for (const auto& [unit, name] : ports.never_up) {
          if (!expected_up.contains(unit)) candidates.push_back(name);
        }
        const std::size_t named = ports.never_up.size() - candidates.size();
        if (candidates.empty() || ports.owed(expected) <= named) return std::nullopt;
        return fmt::format("{} active ports are expected, so {} more of these should be up: {}.",
                           *expected.active_ports, ports.owed(expected) - named, join(candidates, ", "));
      });
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    if (view.up() == true) return;
    const bool training = context.booting() && !view.port.seen_up;
    if (!view.up().has_value() || training || view.link.awaits_subnet_manager) return judgement.unknown();
    const AcceptedPort* accepted = find_accepted(context.accepted, view.unit());
    const bool was_up = accepted != nullptr && accepted->up;
    if (!was_up && !expected_up.contains(view.unit())) return;

    judgement.raise_at(
        1,
        fmt::format("The port is {}, and {}. {}{}", describe_state(*view.status),
                    was_up ? "has been up before" : "is expected to be up",
                    explain_port(view.port.info, *view.status), down_reasons(view)),
        run.rule.next_step + " " + how_to_accept(context, view.device.entry, view.port.info.number));
  });
}

void no_subnet_manager(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    if (!view.up().has_value() || view.link.linked == false) return judgement.unknown();
    if (!view.link.awaits_subnet_manager) return;
    if (run.context.booting() && !view.port.seen_up) return judgement.unknown();
    judgement.raise_at(
        1, fmt::format("The port is {}: the cable works, but no subnet manager has activated the port.",
                       describe_state(*view.status)));
  });
}

}  // namespace

NodeRules presence_rules() {
  return {
      {RuleId::DeviceMissing, device_missing},
      {RuleId::NoSubnetManager, no_subnet_manager},
      {RuleId::PortDown, port_down},
  };
}

}  // namespace rdmawatch
