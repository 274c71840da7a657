#include "rdmawatch/node/sources/rdma_netlink.hpp"

#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

#include <algorithm>
#include <cerrno>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch::nldev {
namespace {

using netlink::Attributes;

std::uint16_t message_type(rdma_nldev_command command) {
  return static_cast<std::uint16_t>(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, static_cast<int>(command)));
}

template <typename T, typename Decode>
Result<T> ask(rdma_nldev_command command, KernelIndex device, std::optional<PortNumber> port, Decode decode) {
  netlink::Request request(message_type(command));
  request.put(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  if (port) request.put(RDMA_NLDEV_ATTR_PORT_INDEX, *port);
  T answer{};
  const Status sent = request.send(NETLINK_RDMA, [&](Attributes reply) { answer = decode(reply); });
  if (!sent) return sent.error();
  return answer;
}

Status dump(rdma_nldev_command command, KernelIndex device, const std::function<void(Attributes)>& take) {
  netlink::Request request(message_type(command), true);
  request.put(RDMA_NLDEV_ATTR_DEV_INDEX, device);
  return request.send(NETLINK_RDMA, take);
}

}  // namespace

Result<KernelIndex> find_device(const std::string& name) {
  // The plain device dump would ask every driver for its firmware version, excluded devices too.
  netlink::Request request(message_type(RDMA_NLDEV_CMD_RES_GET), true);
  std::optional<KernelIndex> index;
  const Status sent = request.send(NETLINK_RDMA, [&](Attributes reply) {
    if (reply.text(RDMA_NLDEV_ATTR_DEV_NAME) == name)
      index = reply.get<KernelIndex>(RDMA_NLDEV_ATTR_DEV_INDEX);
  });
  if (index) return *index;
  return sent ? system_error(name, ENODEV) : sent.error();
}

Result<Guid> node_guid(KernelIndex device) {
  return ask<Guid>(RDMA_NLDEV_CMD_GET, device, std::nullopt, [](Attributes reply) {
    return reply.get<Guid>(RDMA_NLDEV_ATTR_NODE_GUID).value_or(Guid{});
  });
}

Result<bool> is_sub_device(KernelIndex device) {
  // RDMA_NLDEV_ATTR_PARENT_NAME, which headers before Linux 6.11 lack.
  constexpr std::uint16_t parent_name = 100;
  return ask<bool>(RDMA_NLDEV_CMD_GET, device, std::nullopt,
                   [](Attributes reply) { return reply.find(parent_name).has_value(); });
}

ResourceCounts decode_resources(Attributes reply) {
  ResourceCounts counts;
  for (const Attributes& entry :
       reply.nested(RDMA_NLDEV_ATTR_RES_SUMMARY).all_nested(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY)) {
    const auto count = entry.get<std::uint64_t>(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR);
    if (count) counts[printable(entry.text(RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME))] = *count;
  }
  return counts;
}

PortAnswer decode_port(Attributes reply) {
  PortStatus status;
  status.state = reply.get<LogicalState>(RDMA_NLDEV_ATTR_PORT_STATE);
  status.physical_state = reply.get<PhysicalState>(RDMA_NLDEV_ATTR_PORT_PHYS_STATE);
  status.lid = reply.get<Lid>(RDMA_NLDEV_ATTR_LID);
  status.sm_lid = reply.get<Lid>(RDMA_NLDEV_ATTR_SM_LID);
  status.lmc = reply.get<std::uint8_t>(RDMA_NLDEV_ATTR_LMC);
  if (const auto flags = reply.get<std::uint64_t>(RDMA_NLDEV_ATTR_CAP_FLAGS)) {
    status.capability_mask = static_cast<std::uint32_t>(*flags);
  }
  return {status, reply.text(RDMA_NLDEV_ATTR_NDEV_NAME)};
}

std::vector<RawCounter> decode_statistics(Attributes reply) {
  std::vector<RawCounter> counters;
  for (const Attributes& entry :
       reply.nested(RDMA_NLDEV_ATTR_STAT_HWCOUNTERS).all_nested(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY)) {
    counters.push_back({printable(entry.text(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME)),
                        entry.get<std::uint64_t>(RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE)});
  }
  return counters;
}

std::vector<QueuePair> decode_queue_pairs(Attributes reply) {
  constexpr std::uint8_t ib_qpt_ud = 4;
  std::vector<QueuePair> pairs;
  for (const auto& entry : reply.nested(RDMA_NLDEV_ATTR_RES_QP).all_nested(RDMA_NLDEV_ATTR_RES_QP_ENTRY)) {
    QueuePair& pair =
        pairs.emplace_back(QueuePair{entry.get<PortNumber>(RDMA_NLDEV_ATTR_PORT_INDEX),
                                     entry.get<std::uint8_t>(RDMA_NLDEV_ATTR_RES_TYPE) == ib_qpt_ud});
    pair.domain = entry.get<DomainNumber>(RDMA_NLDEV_ATTR_RES_PDN);
    // A process in another PID namespace is not named, but is no kernel module either.
    if (!entry.find(RDMA_NLDEV_ATTR_RES_KERN_NAME))
      pair.process = entry.get<pid_t>(RDMA_NLDEV_ATTR_RES_PID).value_or(0);
  }
  return pairs;
}

Result<ResourceCounts> resources(KernelIndex device) {
  return ask<ResourceCounts>(RDMA_NLDEV_CMD_RES_GET, device, std::nullopt, decode_resources);
}

Domains decode_domains(Attributes reply) {
  Domains found;
  for (const auto& entry : reply.nested(RDMA_NLDEV_ATTR_RES_PD).all_nested(RDMA_NLDEV_ATTR_RES_PD_ENTRY)) {
    const auto number = entry.get<DomainNumber>(RDMA_NLDEV_ATTR_RES_PDN);
    const auto thread = entry.get<pid_t>(RDMA_NLDEV_ATTR_RES_PID);
    if (number && !entry.find(RDMA_NLDEV_ATTR_RES_KERN_NAME))
      found[*number] = {thread > 0 ? thread : std::nullopt,
                        entry.get<ContextNumber>(RDMA_NLDEV_ATTR_RES_CTXN)};
  }
  return found;
}

Result<Domains> domains(KernelIndex device) {
  Domains found;
  const Status sent =
      dump(RDMA_NLDEV_CMD_RES_PD_GET, device, [&](Attributes reply) { found.merge(decode_domains(reply)); });
  if (!sent) return sent.error();
  if (std::ranges::all_of(found, [](const auto& entry) { return entry.second.thread.has_value(); }))
    return found;

  // RDMA_NLDEV_CMD_RES_CTX_GET and its attributes, which Linux before 5.14 lacks.
  constexpr auto list_contexts = static_cast<rdma_nldev_command>(22);
  constexpr std::uint16_t contexts = 86;
  constexpr std::uint16_t context_entry = 87;
  static_cast<void>(dump(list_contexts, device, [&](Attributes reply) {
    for (const auto& entry : reply.nested(contexts).all_nested(context_entry)) {
      const auto opener = entry.get<pid_t>(RDMA_NLDEV_ATTR_RES_PID);
      for (auto& [number, domain] : found) {
        if (!domain.thread && opener > 0 &&
            domain.context == entry.get<ContextNumber>(RDMA_NLDEV_ATTR_RES_CTXN))
          domain.thread = opener;
      }
    }
  }));
  return found;
}

Result<std::vector<QueuePair>> queue_pairs(KernelIndex device) {
  constexpr std::uint64_t most_listed = 20'000;
  if (resources(device).value_or({})["qp"] > most_listed) return Error{"there are more than 20,000", E2BIG};
  std::vector<QueuePair> pairs;
  const Status sent = dump(RDMA_NLDEV_CMD_RES_QP_GET, device, [&](Attributes reply) {
    std::ranges::move(decode_queue_pairs(reply), std::back_inserter(pairs));
  });
  if (!sent) return sent.error();
  return pairs;
}

Result<PortAnswer> query_port(KernelIndex device, PortNumber port) {
  return ask<PortAnswer>(RDMA_NLDEV_CMD_PORT_GET, device, port, decode_port);
}

Result<std::vector<RawCounter>> statistics(KernelIndex device, PortNumber port) {
  return ask<std::vector<RawCounter>>(RDMA_NLDEV_CMD_STAT_GET, device, port, decode_statistics);
}

}  // namespace rdmawatch::nldev

namespace rdmawatch {

Result<std::vector<QueuePair>> list_queue_pairs(const std::string& device, Guid guid) {
  const auto index = nldev::find_device(device);
  if (!index || nldev::node_guid(*index).value_or(Guid{}) != guid) return system_error(device, ENODEV);
  return nldev::queue_pairs(*index);
}

}  // namespace rdmawatch
