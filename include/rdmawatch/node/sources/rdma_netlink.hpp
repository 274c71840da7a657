#pragma once

#include <string>
#include <vector>

#include "rdmawatch/model/reading.hpp"
#include "rdmawatch/node/sources/netlink.hpp"
#include "rdmawatch/node/sources/queue_pairs.hpp"

// The kernel's RDMA netlink interface. Every request here is an unprivileged GET.
namespace rdmawatch::nldev {

struct PortAnswer {
  PortStatus status;
  std::string netdev;
};

Result<KernelIndex> find_device(const std::string& name);
Result<Guid> node_guid(KernelIndex device);
Result<bool> is_sub_device(KernelIndex device);
Result<ResourceCounts> resources(KernelIndex device);
enum class ContextNumber : std::uint32_t {};
struct ProtectionDomain {
  std::optional<pid_t>
      thread;  // that made it, or else that opened the device; only while it lives and can be named
  std::optional<ContextNumber> context;
};
// Those of processes. No driver is asked.
using Domains = std::map<DomainNumber, ProtectionDomain>;
Result<Domains> domains(KernelIndex device);
// The driver is asked once for each, so more than 20,000 are refused with E2BIG.
Result<std::vector<QueuePair>> queue_pairs(KernelIndex device);
Result<PortAnswer> query_port(KernelIndex device, PortNumber port);
Result<std::vector<RawCounter>> statistics(KernelIndex device, PortNumber port);

ResourceCounts decode_resources(netlink::Attributes reply);
Domains decode_domains(netlink::Attributes reply);
PortAnswer decode_port(netlink::Attributes reply);
std::vector<RawCounter> decode_statistics(netlink::Attributes reply);
std::vector<QueuePair> decode_queue_pairs(netlink::Attributes reply);

}  // namespace rdmawatch::nldev
