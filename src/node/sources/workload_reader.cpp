// Which jobs and pods use a device's ports.
#include <fmt/format.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/process_owner.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

constexpr const char* hidden_advice =
    "a process that uses RDMA cannot be seen in /proc, so its job or pod is not named; install the drop-in "
    "workloads.conf, or set the chart's workloads.enabled";
constexpr const char* unnamed_pod_advice =
    "a pod is named by its UID, since /var/log/pods cannot be listed; set the chart's workloads.enabled";

// A file with the device's name has a job's id, or a pod's NAMESPACE/NAME, on each line.
Status read_announced(const std::string& folder, const ReadRequest& request, std::set<PortUse>& uses) {
  constexpr std::size_t longest_file = 65536;
  constexpr std::size_t longest_name = 320;
  const std::string path = folder + "/" + request.entry.name;
  const auto text = read_file(path, longest_file);
  if (!text) return text.error().code == ENOENT ? Status(Done{}) : text.error();
  return read_lines(*text, path, [&](std::string_view line, std::size_t /*number*/) -> Status {
    if (line.size() > longest_name)
      return Error{fmt::format("a name may be at most {} bytes long", longest_name)};
    const std::string name = printable(line);
    const auto slash = name.find('/');
    for (const PortInfo& port : request.info.ports) {
      if (!port.is_stand_in())
        uses.insert({port.number, slash == std::string::npos
                                      ? Workload{name}
                                      : Workload{"", name.substr(0, slash), name.substr(slash + 1)}});
    }
    return Done{};
  });
}

// Protection domains name their processes without a call into the driver, but have no port. So queue pairs,
// of which each costs a firmware command, are listed only while a job's port is in doubt.
class DomainWatch {
 public:
  Status update(KernelIndex device, const std::vector<PortInfo>& ports, MonoTime now) {
    auto counts = nldev::resources(device);
    if (!counts) return counts.error();
    const std::uint64_t pairs = (*counts)["qp"];
    // The next job may have just as many as the last.
    const bool lost_a_thread = std::ranges::any_of(domains_, [](const auto& entry) {
      return entry.second.owner && entry.second.thread &&
             !path_exists(fmt::format("/proc/{}", *entry.second.thread));
    });
    if (const std::array relevant{(*counts)["pd"], pairs, (*counts)["ctx"]};
        relevant != counts_ || lost_a_thread) {
      if (Status listed = list_domains(device); !listed) return listed;
      counts_ = relevant;
      pairs_changed_ = true;
    }
    const bool in_doubt = std::ranges::any_of(domains_, [&](const auto& entry) {
      const Domain& domain = entry.second;
      return domain.owner ? ports_of(*domain.owner) < ports.size() : !domain.asked;
    });
    if (!in_doubt || !pairs_changed_ || now < next_listing_) return Done{};
    constexpr Duration rest_for_each_pair = 5ms;
    next_listing_ = now + static_cast<Duration::rep>(pairs) * rest_for_each_pair;
    pairs_changed_ = false;
    return list_pairs(device, ports);
  }

  void add_to(std::set<PortUse>& uses) const {
    for (const auto& [number, domain] : domains_) {
      for (const PortNumber port : domain.ports) {
        if (domain.owner) uses.insert({port, *domain.owner});
      }
    }
  }

  std::string advice;

 private:
  struct Domain {
    std::optional<pid_t> thread;
    std::optional<Workload> owner;
    bool asked = false;  // a thread of it has been looked up, or none can be
    std::set<PortNumber> ports;
  };

  std::size_t ports_of(const Workload& workload) const {
    std::set<PortNumber> ports;
    for (const auto& [number, domain] : domains_) {
      if (domain.owner == workload) ports.insert(domain.ports.begin(), domain.ports.end());
    }
    return ports.size();
  }

  void look_up(Domain& domain, pid_t thread) {
    // Our own probes.
    domain.asked = path_exists(fmt::format("/proc/self/task/{}", thread));
    if (domain.asked) return;
    const auto owner = owner_of(thread);
    domain.asked = owner || owner.error().code == EACCES;
    if (!owner && domain.asked) advice = hidden_advice;
    domain.owner = owner.value_or(std::nullopt);
    if (domain.owner && !domain.owner->pod.empty() && domain.owner->pod_namespace.empty())
      advice = unnamed_pod_advice;
  }

  Status list_domains(KernelIndex device) {
    const auto listed = nldev::domains(device);
    if (!listed) return listed.error();
    std::erase_if(domains_, [&](const auto& entry) { return !listed->contains(entry.first); });
    for (const auto& [number, thread] : *listed) {
      Domain& domain = domains_[number];
      domain.thread = thread;
      if (thread && !domain.asked) look_up(domain, *thread);
    }
    return Done{};
  }

  Status list_pairs(KernelIndex device, const std::vector<PortInfo>& ports) {
    const auto pairs = nldev::queue_pairs(device);
    if (!pairs && pairs.error().code != E2BIG) return pairs.error();
    std::set<DomainNumber> with_pairs;
    for (const QueuePair& pair : pairs.value_or({})) {
      const auto domain = pair.domain ? domains_.find(*pair.domain) : domains_.end();
      if (domain == domains_.end()) continue;
      // The thread that made the domain may have ended.
      if (!domain->second.asked && pair.process > 0) look_up(domain->second, *pair.process);
      with_pairs.insert(domain->first);
      // One that has not been connected yet has no port, and will get one without a change in the counts.
      if (pair.port || ports.size() == 1)
        domain->second.ports.insert(pair.port.value_or(ports.front().number));
      else
        pairs_changed_ |= domain->second.owner && domain->second.ports.empty();
    }
    for (auto& [number, domain] : domains_) {
      if (!domain.asked && (with_pairs.contains(number) || !pairs)) advice = hidden_advice;
      domain.asked |= with_pairs.contains(number) || !pairs;
      // Too many to list.
      for (const PortInfo& port : pairs ? std::vector<PortInfo>() : ports) domain.ports.insert(port.number);
    }
    return Done{};
  }

  std::array<std::uint64_t, 3> counts_{};
  std::map<DomainNumber, Domain> domains_;
  bool pairs_changed_ = false;
  MonoTime next_listing_;
};

class WorkloadReader final : public SourceReader {
 public:
  Sample read(const ReadRequest& request, Instant at) override {
    const ReadOptions& options = *request.options;
    const bool asks_kernel = options.workloads && request.info.kernel_index;
    if (!asks_kernel && !options.job_folder) return {NotOffered{}};
    std::set<PortUse> uses;
    Sample sample;
    if (options.job_folder) {
      if (const Status read = read_announced(*options.job_folder, request, uses); !read)
        sample.problems = {read.error().message};
    }
    if (asks_kernel) {
      if (const Status read = domains_.update(*request.info.kernel_index, request.info.ports, at.mono); !read)
        return {read.error()};
      domains_.add_to(uses);
      if (!options.job_folder) sample.advice = domains_.advice;
    }
    constexpr std::size_t most_uses = 256;
    if (uses.size() > most_uses)
      sample.problems = {fmt::format("more than {} jobs use it; the rest are not named", most_uses)};
    sample.payload = PortUses(
        uses.begin(), std::next(uses.begin(), static_cast<std::ptrdiff_t>(std::min(uses.size(), most_uses))));
    return sample;
  }

 private:
  DomainWatch domains_;
};

}  // namespace

std::unique_ptr<SourceReader> make_workload_reader() {
  return std::make_unique<WorkloadReader>();
}

}  // namespace rdmawatch
