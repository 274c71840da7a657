// One port as `verify` sees it.
#include <fmt/format.h>

#include "measures.hpp"
#include "rdmawatch/model/known_counters.hpp"
#include "rdmawatch/node/node_health.hpp"

namespace rdmawatch {
namespace {

void add_counts(const PortView& view, const std::vector<const Counter*>& wanted,
                std::map<std::string, std::uint64_t>& counts, LinkEndReport& report) {
  for (const Counter* counter : wanted) {
    for (const Observed& observed : view.observe(*counter)) {
      if (observed.series.presence == Presence::Gone) continue;
      if (!observed.fresh) report.unreadable = fmt::format("{} cannot be read", counter->name);
      // A link that has dropped 255 times still has its state watched.
      if (observed.series.saturated && &counts == &report.errors)
        report.unreadable =
            fmt::format("{} is stuck at its maximum; clear it with 'perfquery -R'", counter->name);
      counts[std::string(counter->name)] += observed.series.total;
      report.read_at = std::min(report.read_at.value_or(view.now), observed.series.last_seen.mono);
    }
  }
}

void add_cable(const RuleContext& context, const PortView& view, LinkEndReport& report) {
  const AcceptedPort* accepted = find_accepted(context.accepted, view.unit());
  const auto& modules_read = view.device.sources[Source::Optics].last_success;
  if (accepted != nullptr && modules_read && modules_read->mono >= view.port.last_unlinked) {
    report.serial = accepted->serial;
    report.earlier_serial = accepted->earlier_serial;
  }
  if (const PortSettings* settings = view.settings(); settings != nullptr && !settings->addresses.empty())
    report.address = to_string(settings->addresses.front().address);
}

}  // namespace

std::vector<NamedUnit> ports_among(const RuleContext& context, const std::vector<NamedUnit>& units) {
  std::vector<NamedUnit> ports;
  for (const auto& [unit, name] : units) {
    const auto device = context.accepted.find(unit.device);
    if (device == context.accepted.end()) continue;
    const auto& own = device->second.ports;
    const bool any_in_use = std::ranges::any_of(own, [](const auto& port) { return port.second.up; });
    for (const auto& [number, port] : own) {
      if (unit.port ? unit.port == number : port.up || !any_in_use)
        ports.push_back({{unit.device, number}, name});
    }
  }
  return ports;
}

LinkEndReport report_on_link(const NodeHealth& health, const NamedUnit& port, Instant now) {
  const RuleContext context = health.context(now);
  LinkEndReport report{unit_name(port.device, port.unit.port)};
  const Device* device = health.node().find(port.unit.device);
  if (device == nullptr || !device->ports.contains(*port.unit.port)) {
    report.faults = {"The device is gone."};
    report.settled = true;
    return report;
  }
  const PortView view(*device, device->ports.at(*port.unit.port), now.mono);
  if (!view.up().has_value()) {
    report.unreadable = "its state cannot be read";
    return report;
  }
  if (view.up() == false)
    report.faults.push_back(fmt::format("The port is {}.", describe_state(*view.status)));
  for (const auto& shortfall : {link_shortfall(context, view), pcie_shortfall(context, *device)}) {
    if (shortfall) report.faults.push_back(describe(Finding{.details = *shortfall}));
  }
  for (const RuleId rule : {RuleId::Optics, RuleId::SignalDegraded}) {
    const RuleContext bare = health.context_without_past(now);
    Judgements judged = run_rule(rule_of(rule), bare).judgements;
    for (const Finding& finding : judged[view.unit()].findings) {
      if (finding.severity > Severity::Info) report.faults.push_back(describe(finding));
    }
  }
  report.mode = value_of(Trait::Rate, view).value_or("");
  report.rate = view.link.cable_rate;
  if (const auto* pcie = device->latest<PcieReading>(Source::Pcie, now.mono);
      pcie != nullptr && pcie->links.current)
    report.pcie = to_string(*pcie->links.current);
  add_counts(view, link_drop_counters(), report.drops, report);
  add_counts(view, cable_error_counters(), report.errors, report);
  report.drops["state"] = view.port.drop_count;
  if (view.awaits_first_reading() || (!report.read_at && device->sources[Source::Counters].failure))
    report.unreadable = "its counters have not been read";
  report.read_at = report.read_at.value_or(device->sources[Source::State].last_success->mono);
  report.settled = report.read_at > view.port.links_changed || !report.faults.empty();
  const auto counts = [&](const Counter* counter) {
    return report.errors.contains(std::string(counter->name));
  };
  report.checks_every_bit = counts(counters::phy_symbol_errors) || counts(counters::fec_uncorrectable) ||
                            (!view.is_ethernet() && counts(counters::symbol_errors));
  add_cable(context, view, report);
  return report;
}

}  // namespace rdmawatch
