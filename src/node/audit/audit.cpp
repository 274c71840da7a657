// Addresses, MTUs and bonds.
#include <algorithm>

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

void audit_gids(Auditor& auditor, const std::vector<GidEntry>& gids, bool is_roce) {
  const auto is_v2 = [](const GidEntry& entry) { return entry.type == roce_v2; };
  const bool types_known = std::ranges::none_of(gids, &std::string::empty, &GidEntry::type);
  if (is_roce && types_known && std::ranges::none_of(gids, is_v2)) {
    auditor.warn("no_roce_v2_gid", "", "The port has no RoCE v2 GID.",
                 "Give its netdev an IP address, and check that RoCE v2 is enabled in the firmware.");
  } else if (is_roce && types_known && std::ranges::none_of(gids, [&](const GidEntry& entry) {
               return is_v2(entry) && entry.is_routable();
             })) {
    auditor.warn("link_local_gids", "", "Every RoCE v2 GID is link-local, and so crosses no router.",
                 "Give its netdev an IP address.", Severity::Info);
  }

  const auto wanted = auditor.expected(&Expectation::gid);
  if (!wanted) return;
  const bool met = std::ranges::any_of(gids, [&](const GidEntry& entry) {
    return (!wanted->v2 || wanted->v2 == is_v2(entry)) &&
           (!wanted->routable || wanted->routable == entry.is_routable()) &&
           (!wanted->netdev || glob_matches(*wanted->netdev, entry.netdev));
  });
  if (met) return;
  auditor.warn("gid_missing", "",
               fmt::format("None of the {} GIDs is a{}{} GID{}, as expected.", gids.size(),
                           !wanted->routable   ? ""
                           : *wanted->routable ? " routable"
                                               : " link-local",
                           !wanted->v2   ? ""
                           : *wanted->v2 ? " RoCE v2"
                                         : " IB/RoCE v1",
                           wanted->netdev ? " on " + *wanted->netdev : ""),
               "Check the netdev's addresses, or on InfiniBand the subnet prefix.");
}

void audit_partitions(Auditor& auditor, const std::vector<PartitionKey>& held) {
  std::vector<std::string> missing;
  for (const PartitionKey wanted :
       auditor.expected(&Expectation::pkeys).value_or(std::vector<PartitionKey>())) {
    if (std::ranges::any_of(held, [&](PartitionKey key) {
          return key.partition() == wanted.partition() && key.is_full() >= wanted.is_full();
        }))
      continue;
    const bool limited = std::ranges::count(held, wanted.partition(), &PartitionKey::partition) > 0;
    missing.push_back(to_string(wanted) + (limited ? " (it is only a limited member)" : ""));
  }
  if (!missing.empty())
    auditor.warn("pkey_mismatch", "", "The port lacks the expected P_Keys " + join(missing, ", ") + ".",
                 "Correct the subnet manager's partition file.");
}

}  // namespace

PortAudit audit_port(const PortView& view, const HealthSettings& settings) {
  PortAudit audit{view.settings()};
  if (view.up() != true) return audit;
  Auditor auditor{view, settings, audit};
  if (const auto lmc = auditor.expected(&Expectation::lmc);
      lmc && !view.is_ethernet() && view.status->lmc && view.status->lmc != lmc)
    auditor.warn("lmc_mismatch", "",
                 fmt::format("The LMC is {}, not {} as expected.", *view.status->lmc, *lmc),
                 "Correct the subnet manager's lmc setting.");
  const PortSettings unread;
  const PortSettings& port = audit.settings != nullptr ? *audit.settings : unread;

  // iWARP runs over TCP, which needs neither GIDs nor a lossless network.
  const bool is_roce = view.is_ethernet() && (!view.device.info || view.device.info->node_type != "RNIC");
  port.gids ? audit_gids(auditor, *port.gids, is_roce) : audit.unknown.push_back({"", "the GID table"});
  if (port.pkeys) audit_partitions(auditor, *port.pkeys);
  if (!port.pkeys && auditor.expected(&Expectation::pkeys)) audit.unknown.push_back({"", "the P_Key table"});
  if (is_roce) {
    if (port.netdevs.empty()) audit.unknown.push_back({"", "the settings of its netdev"});
    for (const NetdevSettings& netdev : port.netdevs) {
      audit_flow_control(auditor, netdev);
      audit_mtu(auditor, netdev);
    }
    audit_bond(auditor, port.netdevs);
  }
  std::ranges::stable_sort(audit.findings, std::greater(), &Finding::severity);
  return audit;
}

}  // namespace rdmawatch
