// Rules on whether devices are there and ports are up.
#include <algorithm>
#include <set>

#include "../expected_ports.hpp"
#include "../jurisdiction.hpp"
#include "../measures.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/port_meaning.hpp"
#include "rules.hpp"

namespace rdmawatch {
namespace {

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

void judge_lost_card(RuleRun& run, const LostCard& card) {
  run.judge(
      {card.id}, {.name = card.address, .pci_address = card.address}, {}, [&](JudgementBuilder& judgement) {
        if (run.context.booting()) return judgement.unknown();
        judgement.raise_at(
            1,
            fmt::format(
                "The card at {} is on the PCI bus, but no driver has taken it{}.", card.address,
                card.like != nullptr ? ", while " + card.like->entry.name + " of the same model works" : ""),
            fmt::format(
                "Look for '{0}' in the kernel log, which says why its probe failed; a cold boot often helps. "
                "If this is intended, run 'rdmawatch ack {0}'.",
                card.address));
        if (card.like == nullptr) judgement.limit_to(Severity::Warning);
        judgement.drain_only_if(card.like != nullptr && std::ranges::any_of(run.context.settings.expectations,
                                                                            [&](const Expectation& expected) {
                                                                              return matches_any_port(
                                                                                  expected.match, *card.like);
                                                                            }));
      });
}

void device_missing(RuleRun& run) {
  const RuleContext& context = run.context;
  const std::string& next_step = run.rule.next_step;
  const std::vector<LostCard> driverless = cards_without_driver(context);
  std::set<std::string> slots;
  for (const LostCard& card : driverless) {
    if (!context.accepted.contains(card.id) && slots.insert(pci_slot(card.address)).second)
      judge_lost_card(run, card);
  }
  for (const auto& [id, device] : context.accepted) {
    const bool missing = is_missing(context, id, device);
    if (!is_watched(device, context.settings)) continue;
    const std::vector<PortInfo> ports = device.port_infos();
    run.judge({id}, device.entry, ports, [&, &known = device, &own = id](JudgementBuilder& judgement) {
      if (!missing) return;
      // Drivers load late in a boot, and often twice.
      if (context.booting()) return judgement.unknown();
      const std::string place = known.entry.pci_address.empty() ? "" : " at " + known.entry.pci_address;
      const bool on_the_bus = std::ranges::count(driverless, own, &LostCard::id) > 0;
      judgement.raise_at(1,
                         fmt::format("The device{} is gone.{}", place,
                                     on_the_bus ? " Its card is on the PCI bus, but has no driver." : ""),
                         fmt::format("{} {}", next_step, how_to_accept(context, known.entry)));
      judgement.limit_to(worst_allowed_when_gone(context, known));
    });
  }
  judge_expectations(
      run, next_step,
      [](const Expectation& expected, const ExpectedPorts& ports) -> std::optional<std::string> {
        if (!ports.lacks_ports(expected)) return std::nullopt;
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
  // The module's event comes a moment before the link falls, and the alert may last for days.
  if (const auto trouble = module_trouble(view, longest_window)) text += " " + *trouble;
  return text;
}

void port_down(RuleRun& run) {
  const RuleContext& context = run.context;
  const std::set<UnitId> expected_up = ports_expected_up(context);
  judge_expectations(
      run, "Find which of them should be cabled, and check its cable and switch port.",
      [&](const Expectation& expected, const ExpectedPorts& ports) -> std::optional<std::string> {
        std::vector<std::string> candidates;
        for (const auto& [unit, name] : ports.never_up) {
          if (!expected_up.contains(unit)) candidates.push_back(name);
        }
        const std::size_t named = ports.never_up.size() - candidates.size();
        if (candidates.empty() || ports.owed(expected) <= named) return std::nullopt;
        return fmt::format("Fewer than the expected {} ports are up. {} more of these should be: {}.",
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
        fmt::format("The port {} ({}). {}{}", was_up ? "is down" : "should be up, but has never been",
                    describe_state(*view.status), explain_port(view.port.info, *view.status),
                    down_reasons(view)),
        run.rule.next_step + " " + how_to_accept(context, view.device.entry, view.port.info.number));
    // Its counters alone may tell of a use that ended long ago.
    judgement.drain_only_if(
        !was_up || view.port.seen_up || accepted->rate ||
        std::ranges::any_of(context.settings.expectations, [&](const Expectation& expected) {
          return applies_to(context.node, expected, view);
        }));
  });
}

void no_subnet_manager(RuleRun& run) {
  run.each_port([&](const PortView& view, JudgementBuilder& judgement) {
    if (!view.up().has_value() || view.link.linked == false) return judgement.unknown();
    if (!view.link.awaits_subnet_manager) return;
    if (run.context.booting() && !view.port.seen_up) return judgement.unknown();
    if (has_zero_guid(view))
      return judgement.raise_at(1, std::string(zero_guid_meaning), std::string(zero_guid_remedy));
    // A bridge waits for the fabric manager, which only a node that uses its NVSwitches runs.
    const AcceptedPort* accepted = find_accepted(run.context.accepted, view.unit());
    if (!view.port.carries_rdma && (accepted == nullptr || !accepted->up)) return;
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
