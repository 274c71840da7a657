#pragma once

#include <functional>
#include <memory>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/model/probe_report.hpp"
#include "rdmawatch/probe/settings.hpp"

namespace rdmawatch::probe {

// Probes and responds on a thread of its own, until it is destroyed. That never waits, since a device may
// hang.
class Prober {
 public:
  struct Job {
    Settings settings;
    std::optional<Dscp> dscp;
    std::vector<std::pair<std::string, LinkLayer>> own_netdevs;  // one for each port, if `own_ports` is set
    bool operator==(const Job&) const = default;
  };

  // `report` is called from that thread, about twice a second.
  Prober(Job job, std::function<void(ProbeReport)> report);
  Prober(const Prober&) = delete;
  Prober& operator=(const Prober&) = delete;
  ~Prober();

  const Job& job() const { return job_; }

 private:
  Job job_;
  std::shared_ptr<FileDescriptor> stop_;
};

}  // namespace rdmawatch::probe
