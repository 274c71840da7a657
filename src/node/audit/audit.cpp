// The order of the audit; MTUs and bonds.
#include <algorithm>

#include "../measures.hpp"
#include "auditor.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

void audit_mtu(Auditor& auditor, const NetdevSettings& settings) {
  const auto expected = auditor.expected(&Expectation::mtu);
  const MtuBytes wanted = expected.value_or(MtuBytes{4096});
  if (!settings.mtu || rdma_mtu_within(*settings.mtu) >= wanted) return;
  const auto bytes = [](MtuBytes mtu) { return static_cast<std::uint32_t>(mtu); };
  auditor.warn(
      "mtu_too_small", settings.netdev,
      fmt::format("The MTU of {} is {}, which leaves an RDMA MTU of {}; {} needs {}.", settings.netdev,
                  bytes(*settings.mtu), bytes(rdma_mtu_within(*settings.mtu).value_or(MtuBytes{})),
                  bytes(wanted), bytes(wanted) + roce_header_bytes),
      "Raise the MTU on the hosts and on every switch between them.",
      expected ? Severity::Warning : Severity::Info);
}

void audit_bond(Auditor& auditor, const std::vector<NetdevSettings>& members) {
  for (std::size_t index = 1; index < members.size(); ++index) {
    const NetdevSettings& first = members[0];
    const NetdevSettings& other = members[index];
    std::vector<std::string> differences;
    const auto differ = [](const auto& one, const auto& two) { return one && two && one != two; };
    if (differ(first.host.pfc, other.host.pfc))
      differences.push_back(
          fmt::format("PFC ({} against {})", to_string(*first.host.pfc), to_string(*other.host.pfc)));
    if (differ(first.host.ets, other.host.ets)) differences.emplace_back("ETS");
    if (first.host.known() && other.host.known() && first.host.apps != other.host.apps)
      differences.emplace_back("the application table");
    if (differ(first.mtu, other.mtu)) differences.emplace_back("MTU");
    if (differences.empty()) continue;
    auditor.warn("bond_mismatch", other.netdev,
                 fmt::format("The bond's members {} and {} differ in {}.", first.netdev, other.netdev,
                             join(differences, ", ")),
                 "Apply the same settings to every member; the bond does not pass them down.");
  }
}

}  // namespace

PortAudit audit_port(const RuleContext& context, const PortView& view) {
  PortAudit audit{view.settings()};
  Auditor auditor{context, view, audit};
  // A virtual function that no pod has asked for yet has none.
  if (has_zero_guid(view))
    auditor.warn("zero_guid", "", std::string(zero_guid_meaning), zero_guid_remedy,
                 context.settings.is_physical(view.device) ? Severity::Warning : Severity::Info);
  if (view.up() != true || view.port.info.is_stand_in()) return audit;
  if (const auto lmc = auditor.expected(&Expectation::lmc);
      lmc && !view.is_ethernet() && view.status->lmc && view.status->lmc != lmc)
    auditor.warn("lmc_mismatch", "",
                 fmt::format("The LMC is {}, not {} as expected.", *view.status->lmc, *lmc),
                 "Correct the subnet manager's lmc setting.");
  const PortSettings unread;
  const PortSettings& port = audit.settings != nullptr ? *audit.settings : unread;

  // iWARP runs over TCP, which needs neither GIDs nor a lossless network.
  const bool is_roce = view.is_ethernet() && (!view.device.info || view.device.info->node_type != "RNIC");
  audit_addresses(auditor, port, is_roce);
  if (is_roce) {
    if (port.netdevs.empty()) audit.unknown.push_back({"", "the settings of its netdev"});
    for (const NetdevSettings& netdev : port.netdevs) {
      audit_flow_control(auditor, netdev);
      audit_mtu(auditor, netdev);
    }
    audit_bond(auditor, port.netdevs);
  }
  if (context.settings.is_physical(view.device)) audit_place_in_machine(auditor);
  std::ranges::stable_sort(audit.findings, std::greater(), &Finding::severity);
  return audit;
}

}  // namespace rdmawatch
