#include "metric_table.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/audit.hpp"
#include "sections.hpp"

namespace rdmawatch {
namespace {

using metrics::named;

void add_side(Families& families, const DcbSide& side, const Labels& labels) {
  for (std::uint8_t index = 0; index < priority_count; ++index) {
    const std::string number = std::to_string(index);
    if (side.pfc)
      families.add(named("pfc_enabled"), labels.with("priority", number),
                   side.pfc->has(Priority{index}) ? 1 : 0);
    if (side.ets && side.ets->algorithms.at(index) == Scheduling::Ets && side.ets->shares.at(index) > 0)
      families.add(named("ets_share_ratio"), labels.with("class", number),
                   side.ets->shares.at(index) / 100.0);
  }
}

void add_netdev_settings(Families& families, const NetdevSettings& settings, const Labels& labels) {
  if (settings.mtu)
    families.add(named("netdev_mtu_bytes"), labels, static_cast<std::uint32_t>(*settings.mtu));
  if (settings.host.pfc)
    families.add(named("dcb_info"),
                 labels.with("pfc", to_string(*settings.host.pfc)).with("trust", settings.trust), 1);
  add_side(families, settings.host, labels.with("side", "host"));
  add_side(families, settings.peer, labels.with("side", "switch"));
  if (!settings.lldp) return;
  families.add(named("lldp_frames_total"), labels, static_cast<double>(settings.lldp->frames));
  families.add(named("lldp_malformed_frames_total"), labels, static_cast<double>(settings.lldp->malformed));
  const auto& neighbor = settings.lldp->neighbor;
  if (!neighbor) return;
  families.add(named("neighbor_info"),
               labels.with("neighbor", neighbor->name).with("neighbor_port", neighbor->port), 1);
  if (!neighbor->address.empty() || !neighbor->port_description.empty())
    families.add(named("neighbor_alias_info"),
                 labels.with("neighbor_address", neighbor->address)
                     .with("neighbor_port_description", neighbor->port_description),
                 1);
}

}  // namespace

void add_audit_metrics(Families& families, const RuleContext& context, const PortView& view,
                       const Labels& labels) {
  const PortAudit audit = audit_port(context, view);
  for (const Finding& finding : audit.findings) {
    if (context.settings.is_physical(view.device))
      families.add_once(named("audit_finding"),
                        labels.with("netdev", finding.subject.netdev)
                            .with("check", finding.subject.part.check)
                            .with("severity", to_string(finding.severity)),
                        1);
  }
  if (audit.settings == nullptr) return;
  for (const PortAddress& own : audit.settings->addresses)
    families.add_once(named("port_address_info"), labels.with("address", to_string(own.address)), 1);
  std::set<std::string> seen;
  for (const NetdevSettings& settings : audit.settings->netdevs) {
    if (seen.insert(settings.netdev).second)
      add_netdev_settings(families, settings, labels.with("netdev", settings.netdev));
  }
  if (!audit.settings->pkeys || view.is_ethernet() || view.up() != true) return;
  std::set<std::string> keys;
  for (const PartitionKey key : *audit.settings->pkeys) keys.insert(to_string(key));
  families.add(named("port_pkeys_info"), labels.with("pkeys", join({keys.begin(), keys.end()}, ",")), 1);
}

}  // namespace rdmawatch
