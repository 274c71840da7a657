#include "rdmawatch/node/sources/process_owner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/node/sources/sysfs.hpp"

namespace rdmawatch {
namespace {

// "podUID" or "kubepods-burstable-podUID.slice". A static pod's UID has no dashes.
std::string pod_uid_in(std::string_view part) {
  if (part.ends_with(".slice")) part.remove_suffix(std::string_view(".slice").size());
  const auto start = part.rfind("pod");
  std::string uid(start == std::string_view::npos ? "" : part.substr(start + 3));
  std::ranges::replace(uid, '_', '-');
  return (uid.size() == 36 || uid.size() == 32) &&
                 uid.find_first_not_of("0123456789abcdef-") == std::string::npos
             ? uid
             : "";
}

Result<std::string> read_of(pid_t thread, const char* name, const ProcessFiles& files) {
  constexpr std::size_t longest = 65536;
  return read_file(fmt::format("{}/{}/{}", files.proc, thread, name), longest);
}

// The fields of its `stat` from the state on. They follow the name, which may hold anything.
std::vector<std::string> state_of(pid_t thread, const ProcessFiles& files) {
  const std::string stat = read_of(thread, "stat", files).value_or("");
  const auto fields = split(trim(std::string_view(stat).substr(stat.rfind(')') + 1)), ' ');
  return {fields.begin(), fields.end()};
}

std::optional<pid_t> parent_of(pid_t thread, const ProcessFiles& files) {
  const std::vector<std::string> state = state_of(thread, files);
  const auto parent = state.size() > 1 ? parse_unsigned(state[1]) : std::nullopt;
  return parent > 1U ? std::optional(static_cast<pid_t>(*parent)) : std::nullopt;
}

// For a Slurm without a cgroup plugin, and for one whose paths have no job number. The outermost counts,
// since a job can give any program that name.
std::string job_by_ancestors(pid_t thread, const ProcessFiles& files) {
  constexpr int most_generations = 64;
  std::string job;
  std::optional<pid_t> process = parent_of(thread, files);
  for (int generation = 0; process && generation < most_generations; ++generation) {
    if (std::string named = job_of_step_daemon(read_of(*process, "cmdline", files).value_or(""));
        !named.empty())
      job = named;
    process = parent_of(*process, files);
  }
  return job;
}

}  // namespace

CgroupOwner parse_cgroups(std::string_view text) {
  CgroupOwner owner;
  for (const std::string_view line : split(text, '\n')) {
    std::string_view before;
    for (const std::string_view part : split(line, '/')) {
      if (part.starts_with("step_") && before.starts_with("job_") && parse_unsigned(before.substr(4)) &&
          owner.job.empty())
        owner.job = before.substr(4);
      // The innermost, since a whole cluster may run inside a pod.
      if (std::string uid = pod_uid_in(part.substr(0, part.find(".slice:"))); !uid.empty())
        owner.pod_uid = std::move(uid);
      before = part;
    }
  }
  return owner;
}

std::string job_of_step_daemon(std::string_view command_line) {
  const auto open = command_line.find(": [");
  if (!command_line.starts_with("slurmstepd") || open == std::string_view::npos) return "";
  const std::string_view job =
      command_line.substr(open + 3, command_line.find_first_of(".]+", open) - open - 3);
  return parse_unsigned(job) ? std::string(job) : "";
}

bool thread_exists(pid_t thread) {
  // A process that has ended stays for as long as its parent does not wait for it, as in many containers.
  if (const std::vector<std::string> state = state_of(thread, {}); !state.empty()) return state[0] != "Z";
  // It may be hidden. Signal 0 is not sent; it only asks.
  return kill(thread, 0) == 0 || errno == EPERM;
}

Result<std::optional<Workload>> owner_of(pid_t thread, const ProcessFiles& files) {
  const auto cgroups = read_of(thread, "cgroup", files);
  if (!cgroups) return Error{cgroups.error().message, thread_exists(thread) ? EACCES : ESRCH};
  const CgroupOwner owner = parse_cgroups(*cgroups);
  Workload workload{.job = owner.job.empty() ? job_by_ancestors(thread, files) : owner.job,
                    .pod = owner.pod_uid};
  for (const std::string& folder :
       owner.pod_uid.empty() ? std::vector<std::string>() : list_directory(files.pod_logs).value_or({})) {
    const auto parts = split(folder, '_');
    if (parts.size() == 3 && parts[2] == owner.pod_uid)
      workload = {workload.job, printable(parts[0]), printable(parts[1])};
  }
  return workload == Workload{} ? std::nullopt : std::optional(workload);
}

}  // namespace rdmawatch
