

#include <map>

#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/node/sources/rdma_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

template <typename T>
std::optional<T> read_as(const std::string& path) {
  const auto number = read_number(path);
  if (!number || *number > UINT32_MAX) return std::nullopt;
  return static_cast<T>(*number);
}

template <typename State>
std::optional<State> read_state(const std::string& path, std::vector<Error>& problems) {
  const auto text = read_attribute(path);
  const auto number = text ? parse_state_number(*text) : std::nullopt;
  if (number) return static_cast<State>(*number);
  problems.push_back(text ? Error{path + ": not a port state", EBADMSG} : text.error());
  return std::nullopt;
}

std::optional<LinkRate> read_rate(const std::string& port_directory) {
  return parse_link_rate(read_attribute(port_directory + "/rate").value_or(""));
}

// Every port file costs a full port query in the driver. So each reading takes the state alone, by
// netlink where it can, and the rest only when that changed or has grown old.
class StateReader final : public SourceReader {
 public:
  explicit StateReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant at) override {
    PortStatuses statuses;
    std::vector<Error> problems;
    bool any_read = false;
    for (const PortInfo& port : request.info.ports) {
      CachedStatus& known = known_[port.number];
      if (is_worth_a_query(request, port, known, at.mono)) {
        const PortStatus glance = read_glance(request, port, problems);
        known.queried_at = at.mono;
        if (!known.read_at || glance != known.glance ||
            at.mono - *known.read_at >= request.options->details_interval) {
          const bool bare =
              (port.is_stand_in() || logs_each_query(request, glance)) && !request.options->every_detail;
          known = {at.mono, at.mono, glance, bare ? glance : with_details(request, port, glance)};
        }
      }
      any_read |= known.glance.state || known.glance.physical_state || known.glance.link_rate;
      statuses.push_back(known.detailed);
    }
    return partial_sample(std::move(statuses), any_read, problems);
  }

 private:
  struct CachedStatus {
    std::optional<MonoTime> read_at;
    MonoTime queried_at;
    PortStatus glance;
    PortStatus detailed;
  };

  // On Linux 6.1, "speed is unknown".
  static bool logs_each_query(const ReadRequest& request, const PortStatus& status) {
    return status.up() == false && family_of_driver(request.entry.driver) == "irdma";
  }

  bool is_worth_a_query(const ReadRequest& request, const PortInfo& port, const CachedStatus& known,
                        MonoTime now) const {
    if (!known.read_at || !known.glance.state) return true;
    if (port.is_stand_in()) return now - known.queried_at >= request.options->details_interval;
    if (!logs_each_query(request, known.glance)) return true;
    // The port follows its netdev, whose state costs no call.
    if (port.netdev.empty()) return now - known.queried_at >= request.options->details_interval;
    const std::string state = read_text(root_.netdev(port.netdev) + "/operstate");
    return state != "down" && state != "lowerlayerdown";
  }

  PortStatus read_glance(const ReadRequest& request, const PortInfo& port, std::vector<Error>& problems) {
    PortStatus status;
    if (request.info.kernel_index) {
      if (const auto answer = nldev::query_port(*request.info.kernel_index, port.number))
        status = answer->status;
    }
    if (!status.state) {
      const std::string folder = root_.port(request.entry.name, port.number);
      status.state = read_state<LogicalState>(folder + "/state", problems);
      status.physical_state = read_state<PhysicalState>(folder + "/phys_state", problems);
      if (!status.state && !status.physical_state) status.link_rate = read_rate(folder);
    }
    status.number = port.number;
    for (const std::string& member : port.members) {
      const std::string state = read_text(root_.netdev(member) + "/operstate");
      status.members.push_back(
          {member, state.empty() || state == "unknown" ? std::nullopt : std::optional(state == "up")});
    }
    return status;
  }

  PortStatus with_details(const ReadRequest& request, const PortInfo& port, PortStatus status) const {
    const std::string directory = root_.port(request.entry.name, port.number);
    const bool everything = request.options->every_detail;
    if (!status.link_rate) status.link_rate = read_rate(directory);
    if (port.link_layer != LinkLayer::Ethernet || everything) {
      if (!status.lid) status.lid = read_as<Lid>(directory + "/lid");
      if (!status.sm_lid) status.sm_lid = read_as<Lid>(directory + "/sm_lid");
      if (!status.lmc) status.lmc = read_as<unsigned>(directory + "/lid_mask_count");
      if (!status.capability_mask) status.capability_mask = read_as<std::uint32_t>(directory + "/cap_mask");
    }
    if (everything) status.sm_service_level = read_as<unsigned>(directory + "/sm_sl");
    status.default_gid = read_text(directory + "/gids/0");
    return status;
  }

  SysfsRoot root_;
  std::map<PortNumber, CachedStatus> known_;
};

}  // namespace

std::unique_ptr<SourceReader> make_state_reader(const SysfsRoot& root) {
  return std::make_unique<StateReader>(root);
}

}  // namespace rdmawatch
