#pragma once

#include <string>
#include <vector>

#include "rdmawatch/model/reading.hpp"

// The kernel's RDMA netlink interface. Every request here is an unprivileged GET.
namespace rdmawatch::nldev {

struct PortAnswer {
  PortStatus status;
  std::string netdev;
};

Result<KernelIndex> find_device(const std::string& name);
Result<Guid> node_guid(KernelIndex device);
Result<ResourceCounts> resources(KernelIndex device);
Result<PortAnswer> query_port(KernelIndex device, PortNumber port);
Result<std::vector<RawCounter>> statistics(KernelIndex device, PortNumber port);

}  // namespace rdmawatch::nldev
