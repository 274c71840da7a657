#pragma once

#include <sys/types.h>

#include "rdmawatch/model/workload.hpp"

namespace rdmawatch {

// What /proc/PID/cgroup says of a process. Each is empty if it says nothing.
struct CgroupOwner {
  std::string job;
  std::string pod_uid;
  bool operator==(const CgroupOwner&) const = default;
};
CgroupOwner parse_cgroups(std::string_view text);
// From a command line such as "slurmstepd: [4711.0]".
std::string job_of_step_daemon(std::string_view command_line);

// Even if /proc hides it.
bool thread_exists(pid_t thread);

struct ProcessFiles {
  std::string proc = "/proc";
  std::string pod_logs = "/var/log/pods";  // the names of its folders are those of the pods
};

// The job or pod that a thread belongs to, if any. ESRCH if it has gone, and EACCES if it is hidden. A pod
// whose name cannot be found has its UID for a name, and no namespace.
Result<std::optional<Workload>> owner_of(pid_t thread, const ProcessFiles& files = {});

}  // namespace rdmawatch
