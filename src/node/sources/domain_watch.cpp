#include "domain_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "rdmawatch/node/sources/process_owner.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"

namespace rdmawatch {
namespace {

constexpr const char* hidden_advice =
    "a process that uses RDMA cannot be seen in /proc, so its job or pod is not named; install the drop-in "
    "workloads.conf, or set the chart's workloads.enabled";
constexpr const char* unnamed_pod_advice =
    "a pod is named by its UID, since /var/log/pods cannot be listed; set the chart's workloads.enabled";

// A queue pair gets its port when it is connected, which changes no count. So a few listings follow, ever
// further apart.
constexpr unsigned listings_for_a_change = 4;

bool sees_every_process() {
  // The kernel gives its first PID namespace this number.
  return link_name("/proc/self/ns/pid") == "pid:[4026531836]";
}

}  // namespace

Status DomainWatch::update(KernelIndex device, const std::vector<PortInfo>& ports, MonoTime now) {
  auto counts = nldev::resources(device);
  if (!counts) return counts.error();
  const std::uint64_t pairs = (*counts)["qp"];
  // The next user may have just as many as the last.
  const bool lost_a_thread = std::ranges::any_of(domains_, [](const auto& entry) {
    return entry.second.thread && !thread_exists(*entry.second.thread);
  });
  if (const std::array relevant{(*counts)["pd"], pairs, (*counts)["ctx"]};
      relevant != counts_ || lost_a_thread) {
    if (Status listed = list_domains(device); !listed) return listed;
    counts_ = relevant;
    listings_left_ = listings_for_a_change;
  }
  if (listings_left_ == 0 || now < next_listing_ ||
      std::ranges::none_of(
          domains_, [&](const auto& entry) { return is_in_doubt(entry.second, ports.size()); }))
    return Done{};
  constexpr Duration rest_for_each_pair = 5ms;
  const unsigned repeats = listings_for_a_change - listings_left_--;
  next_listing_ = now + static_cast<Duration::rep>(pairs) * rest_for_each_pair + repeats * repeats * 2s;
  return list_pairs(device, ports);
}

void DomainWatch::add_to(std::set<PortUse>& uses) const {
  for (const auto& [number, domain] : domains_) {
    for (const PortNumber port : domain.ports) {
      if (domain.owner) uses.insert({port, *domain.owner});
    }
  }
}

bool DomainWatch::is_in_doubt(const Domain& domain, std::size_t port_count) const {
  if (!domain.owner) return !domain.asked;
  std::set<PortNumber> ports;
  for (const auto& [number, other] : domains_) {
    if (other.owner == domain.owner) ports.insert(other.ports.begin(), other.ports.end());
  }
  return ports.size() < port_count;
}

void DomainWatch::look_up(Domain& domain, pid_t thread) {
  domain.thread = thread;
  // Our own probes.
  domain.asked = path_exists(fmt::format("/proc/self/task/{}", thread));
  if (domain.asked) return;
  const auto owner = owner_of(thread);
  domain.asked = owner || owner.error().code == EACCES;
  if (!owner && domain.asked) advice_ = hidden_advice;
  domain.owner = owner.value_or(std::nullopt);
  if (domain.owner && !domain.owner->pod.empty() && domain.owner->pod_namespace.empty())
    advice_ = unnamed_pod_advice;
}

Status DomainWatch::list_domains(KernelIndex device) {
  const auto listed = nldev::domains(device);
  if (!listed) return listed.error();
  std::erase_if(domains_, [&](const auto& entry) { return !listed->contains(entry.first); });
  for (const auto& [number, found] : *listed) {
    Domain& domain = domains_[number];
    domain.thread = found.thread;
    if (found.thread && !domain.asked) look_up(domain, *found.thread);
  }
  return Done{};
}

Status DomainWatch::list_pairs(KernelIndex device, const std::vector<PortInfo>& ports) {
  const auto pairs = nldev::queue_pairs(device);
  if (!pairs && pairs.error().code != E2BIG) return pairs.error();
  std::set<DomainNumber> with_pairs;
  bool all_have_ports = true;
  for (const QueuePair& pair : pairs.value_or({})) {
    const auto domain = pair.domain ? domains_.find(*pair.domain) : domains_.end();
    if (domain == domains_.end()) continue;
    if (!domain->second.asked && pair.process > 0) look_up(domain->second, *pair.process);
    with_pairs.insert(domain->first);
    const bool has_port = pair.port || ports.size() == 1;
    if (has_port) domain->second.ports.insert(pair.port.value_or(ports.front().number));
    all_have_ports &= has_port || !domain->second.owner;
  }
  if (all_have_ports) listings_left_ = 0;
  for (auto& [number, domain] : domains_) {
    if (pairs && !with_pairs.contains(number)) continue;
    if (!std::exchange(domain.asked, true) && !sees_every_process()) advice_ = hidden_advice;
    // With too many to list, it may use any.
    for (const PortInfo& port : pairs ? std::vector<PortInfo>() : ports) domain.ports.insert(port.number);
  }
  return Done{};
}

}  // namespace rdmawatch
