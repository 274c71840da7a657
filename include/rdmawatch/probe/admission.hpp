#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/probe/messages.hpp"
#include "rdmawatch/probe/settings.hpp"

namespace rdmawatch::probe {

// Whom a responder serves.
struct AdmissionPolicy {
  // The daemon's: it also answers the peers that it probes, and this machine.
  static AdmissionPolicy of(const Settings& settings);

  // A stranger learns nothing but that it is not allowed.
  std::optional<Refusal> objection(const IpAddress& caller, const std::optional<Greeting>& greeting,
                                   unsigned connections) const;

  CmPort port{};
  Purpose purpose = Purpose::Latency;
  unsigned most_connections = 0;
  std::vector<Network> allowed;
  bool allows_this_machine = false;
};

// A caller that has crashed never hangs up, so it keeps its place only while it sends.
class Lease {
 public:
  explicit Lease(MonoTime now) : renewed_(now) {}
  // `received` counts all bytes so far.
  bool holds(std::uint64_t received, MonoTime now);

 private:
  MonoTime renewed_;
  std::uint64_t received_ = 0;
};

}  // namespace rdmawatch::probe
