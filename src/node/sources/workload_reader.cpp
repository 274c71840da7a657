// Which jobs and pods use a device's ports.
#include <fmt/format.h>

#include <algorithm>

#include "domain_watch.hpp"
#include "rdmawatch/base/text.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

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
    if (slash == 0 || slash == name.size() - 1) return Done{};
    for (const PortInfo& port : request.info.ports) {
      if (!port.is_stand_in())
        uses.insert({port.number, slash == std::string::npos
                                      ? Workload{name}
                                      : Workload{"", name.substr(0, slash), name.substr(slash + 1)}});
    }
    return Done{};
  });
}

class WorkloadReader final : public SourceReader {
 public:
  Sample read(const ReadRequest& request, Instant at) override {
    const ReadOptions& options = *request.options;
    const bool asks_kernel = options.workloads && request.info.kernel_index;
    if (!asks_kernel && !options.job_folder) return {NotOffered{}};
    std::set<PortUse> uses;
    Sample sample;
    if (options.job_folder) {
      const Status read = read_announced(*options.job_folder, request, uses);
      if (!read) sample.problems = {read.error().message};
      // What cannot be read has not ended.
      read ? announced_ = uses : uses = announced_;
    }
    if (asks_kernel) {
      if (const Status read = domains_.update(*request.info.kernel_index, request.info.ports, at.mono); !read)
        return {read.error()};
      domains_.add_to(uses);
      if (!options.job_folder) sample.advice = domains_.advice();
    }
    constexpr std::size_t most_uses = 256;
    if (uses.size() > most_uses)
      sample.problems = {fmt::format("more than {} jobs use it; the rest are not named", most_uses)};
    sample.payload = PortUses(
        uses.begin(), std::next(uses.begin(), static_cast<std::ptrdiff_t>(std::min(uses.size(), most_uses))));
    return sample;
  }

 private:
  std::set<PortUse> announced_;
  DomainWatch domains_;
};

}  // namespace

std::unique_ptr<SourceReader> make_workload_reader() {
  return std::make_unique<WorkloadReader>();
}

}  // namespace rdmawatch
