// GIDs, P_Keys and IP addresses.
#include <algorithm>

#include "auditor.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/known_counters.hpp"

namespace rdmawatch {
namespace {

constexpr Duration remembered_for = 1h;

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

void audit_gid_move(Auditor& auditor) {
  const auto& move = auditor.view.port.gid_move;
  // Addresses are added one after the other in a boot.
  if (!move || move->at < auditor.context.boot_ends || auditor.view.now - move->at > remembered_for) return;
  auditor.warn_unless_accepted(
      "gid_moved", Trait::GidIndex,
      fmt::format("The routable RoCE v2 GID moved from index {} to {}. Jobs that use index {} fail.",
                  move->from, move->to, move->from),
      "It moves when an address is removed and added again while a job holds the old entry. Once no job "
      "runs, take the netdev down and up.");
}

void audit_first_partition(Auditor& auditor, const PortSettings& port) {
  const std::uint64_t refused =
      auditor.view.count({counters::refused_outbound, counters::refused_inbound}, remembered_for);
  // Partition 0 marks an empty entry, whatever its membership bit.
  const auto is_usable = [](PartitionKey key) { return key.is_full() && key.partition() != 0; };
  const auto full = std::ranges::find_if(*port.pkeys, is_usable);
  constexpr std::uint64_t least_refused = 10;
  if (port.first_pkey && !is_usable(*port.first_pkey) && full != port.pkeys->end()) {
    const bool empty = port.first_pkey->partition() == 0;
    auditor.warn_unless_accepted(
        "pkey_order", Trait::FirstPkey,
        fmt::format(
            "Jobs use the P_Key at index 0 unless told otherwise. That {}, and the full key {} comes later.",
            empty ? "is empty" : "is " + to_string(*port.first_pkey) + ", a limited membership",
            to_string(*full)),
        "Put the tenant's partition first ('indx0' in the subnet manager's partition file), or give jobs its "
        "index, as with NCCL_IB_PKEY.",
        empty || refused >= least_refused ? Severity::Warning : Severity::Info);
  } else if (refused > 0) {
    auditor.warn("partition_violations", "",
                 fmt::format("The port refused {} packets for their P_Key in the last {}.", refused,
                             format_duration(remembered_for)),
                 "Compare the P_Keys of this port and of its peers.",
                 refused >= least_refused ? Severity::Warning : Severity::Info);
  }
}

// Linux answers ARP for any of its addresses on any netdev, so peers send to the wrong port. The first port
// tells of all.
void audit_shared_subnet(Auditor& auditor, const PortAddress& own) {
  std::vector<std::string> sharing;
  bool kept_apart = true;
  for (const Device* device : auditor.context.node.devices()) {
    if (!auditor.health.is_physical(*device)) continue;
    for (const auto& [number, port] : device->ports) {
      const PortView view(*device, port, auditor.view.now);
      if (view.up() != true || view.settings() == nullptr) continue;
      for (const PortAddress& other : view.settings()->addresses) {
        if (other.subnet() != own.subnet() || other.prefix_length != own.prefix_length ||
            std::ranges::count(sharing, other.netdev) > 0)
          continue;
        if (sharing.empty() && view.unit() != auditor.view.unit()) return;
        sharing.push_back(other.netdev);
        kept_apart &= other.kept_apart;
      }
    }
  }
  if (sharing.size() < 2 || kept_apart) return;
  auditor.warn_unless_accepted("shared_subnet", Trait::Addresses,
                               fmt::format("{} are all in the IP subnet {}/{}, and nothing keeps them apart. "
                                           "One can answer ARP for another, and connections then fail.",
                                           join_some(sharing, 8), to_string(own.subnet()), own.prefix_length),
                               "Set arp_ignore to 1 and arp_announce to 2 on each, or give each a routing "
                               "rule for its address, a VRF or a subnet of its own.");
}

}  // namespace

void audit_addresses(Auditor& auditor, const PortSettings& port, bool is_roce) {
  port.gids ? audit_gids(auditor, *port.gids, is_roce)
            : auditor.audit.unknown.push_back({"", "the GID table"});
  if (port.pkeys) audit_partitions(auditor, *port.pkeys);
  if (!port.pkeys && auditor.expected(&Expectation::pkeys))
    auditor.audit.unknown.push_back({"", "the P_Key table"});
  if (port.pkeys && auditor.view.link.layer == LinkLayer::InfiniBand) audit_first_partition(auditor, port);
  if (!is_roce || !auditor.health.is_physical(auditor.view.device)) return;
  audit_gid_move(auditor);
  std::set<Ipv4Address> subnets;
  for (const PortAddress& address : port.addresses) {
    if (subnets.insert(address.subnet()).second) audit_shared_subnet(auditor, address);
  }
}

}  // namespace rdmawatch
