#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/model/device.hpp"

namespace rdmawatch {

enum class DomainNumber : std::uint32_t {};

struct QueuePair {
  std::optional<PortNumber> port;
  bool unreliable_datagram = false;
  std::optional<pid_t> process;  // nothing for the kernel's own
  std::optional<DomainNumber> domain{};
};

// The queue pairs of a device of the running kernel, if its GUID is `guid`. The kernel queries the
// driver once for each, so this is done only on request, and refused past 20,000.
Result<std::vector<QueuePair>> list_queue_pairs(const std::string& device, Guid guid);

}  // namespace rdmawatch
