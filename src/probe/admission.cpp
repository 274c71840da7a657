#include "rdmawatch/probe/admission.hpp"

#include <algorithm>
#include <utility>

namespace rdmawatch::probe {
namespace {

constexpr Duration longest_idle = 1min;

// Looked up for each caller, since addresses come and go.
bool is_own(const IpAddress& address) {
  return std::ranges::any_of(own_addresses(), [&](const auto& own) { return own.second == address; });
}

}  // namespace

AdmissionPolicy AdmissionPolicy::of(const Settings& settings) {
  AdmissionPolicy policy{settings.port, Purpose::Latency, settings.max_connections, settings.allow, true};
  for (const Peer& peer : settings.peers) policy.allowed.push_back({peer.address});
  return policy;
}

std::optional<Refusal> AdmissionPolicy::objection(const IpAddress& caller,
                                                  const std::optional<Greeting>& greeting,
                                                  unsigned connections) const {
  const bool listed =
      std::ranges::any_of(allowed, [&](const Network& network) { return network.contains(caller); });
  if (!listed && !(allows_this_machine && is_own(caller))) return Refusal::NotAllowed;
  if (!greeting || greeting->purpose != purpose) return Refusal::WrongPurpose;
  return connections >= most_connections ? std::optional(Refusal::Full) : std::nullopt;
}

bool Lease::holds(std::uint64_t received, MonoTime now) {
  if (std::exchange(received_, received) != received) renewed_ = now;
  return now - renewed_ <= longest_idle;
}

}  // namespace rdmawatch::probe
