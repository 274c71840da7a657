#include <fmt/format.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include <cstring>
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/fabric/mad/transport.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr int largest_table = 64 << 20;
// As on a virtual function, or a multi-plane adapter's data port. Such a port is the last choice.
constexpr std::uint32_t no_subnet_management = 0x400;
constexpr int permissive_lid = 0xffff;
constexpr int general_services_key = static_cast<int>(0x80010000);

struct LocalPort {
  std::string device;
  int number = 0;
  bool infiniband = false;
  unsigned state = 0;
  int manager_service_level = 0;
  int key_index = 0;  // of the default partition's full membership, which every node answers

  std::string name() const { return fmt::format("{}/{}", device, number); }
};

std::vector<LocalPort> local_ports() {
  std::vector<LocalPort> ports;
  // Not umad_get_ca_device_list, which needs rdma-core 26. A host can have hundreds of virtual functions.
  constexpr int most_devices = 4096;
  // NOLINTNEXTLINE(*-avoid-c-arrays): the library's own type.
  const auto names = std::make_unique<char[][UMAD_CA_NAME_LEN]>(most_devices);
  const int count = umad_get_cas_names(names.get(), most_devices);
  for (int index = 0; index < count; ++index) {
    const std::string device(names[index], strnlen(names[index], UMAD_CA_NAME_LEN));
    umad_ca_t adapter{};
    if (umad_get_ca(device.c_str(), &adapter) != 0) continue;
    for (const umad_port_t* port : adapter.ports) {
      if (port == nullptr) continue;
      // Without the file that names the link layer, the library says "IB".
      const std::string_view link_layer = port->link_layer;
      const std::span keys(port->pkeys, port->pkeys_size);
      const auto full = std::ranges::find(keys, 0xffff);
      ports.push_back({device, port->portnum, link_layer == "InfiniBand" || link_layer == "IB",
                       (be32toh(port->capmask) & no_subnet_management) != 0 ? 0 : port->state,
                       static_cast<int>(port->sm_sl),
                       full == keys.end() ? 0 : static_cast<int>(full - keys.begin())});
    }
    umad_release_ca(&adapter);
  }
  std::ranges::stable_sort(ports, natural_less, &LocalPort::device);
  return ports;
}

class Umad final : public Transport {
 public:
  Umad(int descriptor, LocalPort port) : descriptor_(descriptor), port_(std::move(port)) {}
  Umad(const Umad&) = delete;
  Umad& operator=(const Umad&) = delete;
  ~Umad() override { umad_close_port(descriptor_); }

  Status register_agents() {
    for (const Agent agent : all_agents) {
      const bool tables = agent == Agent::Administrator;
      const int id =
          umad_register(descriptor_, static_cast<int>(agent), tables ? 2 : 1, tables ? 1 : 0, nullptr);
      if (id < 0)
        return system_error(fmt::format("{} cannot send management datagrams of class {:#x}", port_.device,
                                        static_cast<int>(agent)),
                            -id);
      agents_.at(index_of(agent)) = id;
    }
    return Done{};
  }

  Status send(const Query& query, const Mad& mad, Duration timeout) override {
    std::ranges::fill(outgoing_, 0);
    std::ranges::copy(mad, static_cast<std::uint8_t*>(umad_get_mad(outgoing_.data())));
    if (query.agent == Agent::Subnet) {
      umad_set_addr(outgoing_.data(), permissive_lid, 0, 0, 0);
    } else {
      umad_set_addr(outgoing_.data(), static_cast<int>(query.lid), 1,
                    query.agent == Agent::Administrator ? port_.manager_service_level : 0,
                    general_services_key);
      umad_set_pkey(outgoing_.data(), port_.key_index);
    }
    const int sent = umad_send(descriptor_, agents_.at(index_of(query.agent)), outgoing_.data(), sizeof(Mad),
                               milliseconds(timeout), 0);
    return sent < 0 ? Status(system_error("cannot send through " + port_.device, errno)) : Done{};
  }

  Result<std::optional<Arrival>> receive(Duration patience) override {
    int length = static_cast<int>(incoming_.size() - umad_size());
    const int outcome = umad_recv(descriptor_, incoming_.data(), &length, milliseconds(patience));
    if (outcome == -ENOSPC && length <= largest_table && length + umad_size() > incoming_.size()) {
      incoming_.resize(umad_size() + length);
      return receive(patience);
    }
    if (outcome == -ETIMEDOUT || (outcome < 0 && (errno == EINTR || errno == EAGAIN)))
      return std::optional<Arrival>();
    if (outcome < 0) return system_error("cannot receive through " + port_.device, -outcome);
    const auto* mad = static_cast<const std::uint8_t*>(umad_get_mad(incoming_.data()));
    return std::optional(
        Arrival{{mad, static_cast<std::size_t>(length)}, umad_status(incoming_.data()) != 0});
  }

  MonoTime now() override { return std::chrono::steady_clock::now(); }

 private:
  static std::size_t index_of(Agent agent) {
    return std::ranges::find(all_agents, agent) - all_agents.begin();
  }
  // To the library, zero means "do not wait at all" on receiving and "expect no reply" on sending.
  static int milliseconds(Duration span) {
    return static_cast<int>(
        std::clamp<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(span).count(), 1, INT_MAX));
  }

  int descriptor_;
  LocalPort port_;
  std::array<int, all_agents.size()> agents_{};
  std::vector<std::uint8_t> outgoing_ = std::vector<std::uint8_t>(umad_size() + sizeof(Mad));
  std::vector<std::uint8_t> incoming_ = outgoing_;
};

}  // namespace

Result<std::unique_ptr<Transport>> open_umad(const std::optional<std::string>& port) {
  std::vector<LocalPort> ports = local_ports();
  std::vector<std::string> usable;
  for (const LocalPort& local : ports) {
    if (local.infiniband) usable.push_back(local.name());
  }
  std::erase_if(ports,
                [&](const LocalPort& local) { return port && port != local.device && port != local.name(); });
  const bool met_ethernet =
      std::erase_if(ports, [](const LocalPort& local) { return !local.infiniband; }) > 0;
  if (ports.empty()) {
    std::string message = "this machine has no InfiniBand port" + (port ? " " + *port : "");
    if (!usable.empty()) message += ", only " + join_some(usable);
    if (met_ethernet) message += "; an Ethernet (RoCE) port has no subnet to ask";
    return Error{message, ENODEV};
  }
  const LocalPort& chosen = *std::ranges::max_element(ports, {}, &LocalPort::state);
  const int descriptor = umad_open_port(chosen.device.c_str(), chosen.number);
  if (descriptor < 0) {
    return system_error(
        fmt::format("cannot open {}, which needs the ib_umad module and access to /dev/infiniband/umad* "
                    "(root has that, and the service once its udev rule is enabled)",
                    chosen.name()),
        -descriptor);
  }
  auto umad = std::make_unique<Umad>(descriptor, chosen);
  if (const Status registered = umad->register_agents(); !registered) return registered.error();
  return std::unique_ptr<Transport>(std::move(umad));
}

}  // namespace rdmawatch::fabric
