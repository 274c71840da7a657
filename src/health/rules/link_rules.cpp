// Rules on whether ports and devices are there and up.
#include "rules.hpp"

namespace rdmawatch {
namespace {

void port_down(RuleRun& run) {
  run.each_port([&](const PortView& view, Case& current) {
    const AcceptedPort* accepted = find_accepted(run.situation.accepted, view.unit());
    if (view.up() == true || accepted == nullptr || !accepted->up) return;
    if (!view.up().has_value() || (run.situation.booting && !view.port.seen_up)) return current.unknown();
    current.raise_at(1, fmt::format("The port is {}; it has been up before.", describe_state(*view.status)),
                     "Check the cable and the switch port.");
  });
}

}  // namespace

std::vector<Rule> link_rules() {
  return {{"RdmaPortDown", {.hold = 30s, .critical = 1}, port_down}};
}

}  // namespace rdmawatch
