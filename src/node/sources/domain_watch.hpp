#pragma once

#include <array>
#include <set>

#include "rdmawatch/node/sources/rdma_netlink.hpp"

namespace rdmawatch {

// Finds the jobs and pods among a device's users. Protection domains name their processes without a call into
// the driver, but have no port. So queue pairs, of which each costs a firmware command, are listed only while
// a job's port is in doubt.
class DomainWatch {
 public:
  Status update(KernelIndex device, const std::vector<PortInfo>& ports, MonoTime now);
  void add_to(std::set<PortUse>& uses) const;
  // What would let it see more.
  const std::string& advice() const { return advice_; }

 private:
  struct Domain {
    std::optional<pid_t> thread;
    std::optional<Workload> owner;
    bool asked = false;  // a thread of it has been looked up, or none can be
    std::set<PortNumber> ports;
  };

  bool is_in_doubt(const Domain& domain, std::size_t port_count) const;
  void look_up(Domain& domain, pid_t thread);
  Status list_domains(KernelIndex device);
  Status list_pairs(KernelIndex device, const std::vector<PortInfo>& ports);

  std::array<std::uint64_t, 3> counts_{};
  std::map<DomainNumber, Domain> domains_;
  unsigned listings_left_ = 0;  // until the counts change again
  MonoTime next_listing_;
  std::string advice_;
};

}  // namespace rdmawatch
