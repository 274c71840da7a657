#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rdmawatch/model/event.hpp"

namespace rdmawatch {

// A Slurm job, a Kubernetes pod, or a job in a pod.
struct Workload {
  std::string job;
  std::string pod_namespace;
  std::string pod;
  auto operator<=>(const Workload&) const = default;
};
// "job 4711", "pod training/worker-3"
std::string to_string(const Workload& workload);

struct PortUse {
  PortNumber port{};
  Workload workload;
  auto operator<=>(const PortUse&) const = default;
};
using PortUses = std::vector<PortUse>;

// Who uses each port, and who did lately.
class WorkloadLog {
 public:
  struct Use {
    NamedUnit port;
    Workload workload;
    Instant began;
    std::optional<Instant> ended;
  };

  // `uses` is all that the device has now. Returns an event for each workload that is new to the node or has
  // left it.
  std::vector<Event> take(const NamedUnit& device, const PortUses& uses, Instant at);

  const std::vector<Use>& uses() const { return uses_; }
  // Those that used the port, or any port of the device, in that time.
  std::vector<Workload> on(const UnitId& unit, WallTime since, WallTime until) const;

 private:
  bool is_present(const Workload& workload) const;

  std::vector<Use> uses_;
};

}  // namespace rdmawatch
