// Switches that are gone, or that dropped their links together.
#include <algorithm>

#include "findings.hpp"
#include "tuning.hpp"

namespace rdmawatch::fabric {
namespace {

// A host may have several adapters there. One that nobody has named is taken for a host of its own.
std::vector<std::string> hosts_of(const Outage& outage) {
  std::map<std::string, std::string> hosts;
  for (const Cable& cable : outage.host_cables) {
    const std::string host = host_of(cable.b);
    if (!is_aggregation_node(cable.b.name))
      hosts[host == cable.b.name ? to_string(cable.b.id.guid) : host] = host;
  }
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const auto& [key, name] : hosts) names.push_back(name);
  std::ranges::sort(names, natural_less);
  return names;
}

void report(FindingCollector& found, const Outage& outage, const std::string& what, std::string_view verb) {
  const std::vector<std::string> hosts = hosts_of(outage);
  const std::string behind = outage.switches_behind.empty()
                                 ? ""
                                 : fmt::format(" Switches behind it: {}.", outage.switches_behind.size());
  const std::string victims = hosts.empty() ? fmt::format("No host {} cut off.", verb)
                              : hosts.size() == 1
                                  ? fmt::format("1 host {} cut off: {}.", verb, hosts[0])
                                  : fmt::format("{} hosts {} cut off: {}.", hosts.size(),
                                                verb == "is" ? "are" : "were", join_some(hosts));
  if (Finding* finding =
          found.on_absent("switch_down", {outage.guid}, outage.name,
                          fmt::format("The switch {} {}. {}{}", outage.name, what, victims, behind),
                          hosts.empty() ? Severity::Warning : Severity::Critical))
    finding->evidence = {Measure::Value, static_cast<double>(hosts.size())};
}

}  // namespace

std::set<Guid> check_lost_switches(FindingCollector& found) {
  std::set<Guid> explained;
  for (const Outage& outage : find_outages(found.subnet, found.context.accepted)) {
    std::vector<std::string> cables;
    cables.reserve(outage.uplinks.size());
    for (const Cable& cable : outage.uplinks) cables.push_back(to_string(cable));
    const std::string what = "is gone, and with it " + join_some(cables, 2);
    const std::size_t before = found.so_far().size();
    report(found, outage, what, "is");
    if (found.so_far().size() == before)
      found.on_absent("lost_link", {outage.guid}, outage.name,
                      fmt::format("The switch {} {}.", outage.name, what));
    explained.insert(outage.guid);
    explained.insert(outage.switches_behind.begin(), outage.switches_behind.end());
    for (const Cable& cable : outage.host_cables) explained.insert(cable.b.id.guid);
  }
  return explained;
}

void check_bounced_switches(FindingCollector& found) {
  constexpr Duration told_for = 5min;
  constexpr std::ptrdiff_t habit = 3;
  const MonoTime now = found.context.now.mono;
  for (const auto& [guid, trouble] : found.context.switches->troubles()) {
    const Duration window =
        node_tuning(rule_of(RuleId::FabricSwitchDown), found.context.health, trouble.outage.name).window;
    const auto count = std::ranges::count_if(trouble.bounces, [&](MonoTime at) { return now - at < window; });
    if (trouble.gone || count == 0 ||
        (count < habit && (trouble.told || now - trouble.bounces.back() >= told_for)))
      continue;
    report(found, trouble.outage,
           fmt::format("restarted or dropped its links together at {}{}, and is back",
                       format_clock(trouble.last_sign.wall, found.context.now.wall),
                       count > 1 ? fmt::format(" ({} times in {})", count, format_duration(window)) : ""),
           "was");
  }
}

}  // namespace rdmawatch::fabric
