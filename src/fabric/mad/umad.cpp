#include <fmt/format.h>
#include <infiniband/umad.h>
#include <poll.h>

#include <algorithm>
#include <cerrno>
#include <climits>

#include "own_ports.hpp"

namespace rdmawatch::fabric {
namespace {

constexpr int largest_table = 64 << 20;
constexpr int permissive_lid = 0xffff;

class Umad final : public Transport {
 public:
  explicit Umad(PortChoice choice) : choice_(std::move(choice)) {}
  Umad(const Umad&) = delete;
  Umad& operator=(const Umad&) = delete;
  ~Umad() override {
    for (const int descriptor : descriptors_) umad_close_port(descriptor);
  }

  Status open() {
    for (const auto& port : {std::optional(choice_.general), choice_.management}) {
      if (!port) continue;
      errno = 0;
      const int descriptor = umad_open_port(port->device.c_str(), port->number);
      // The library reports every failure to open the file as EIO.
      if (descriptor < 0) return cannot_open(*port, descriptor == -EIO && errno != 0 ? errno : -descriptor);
      descriptors_.push_back(descriptor);
    }
    // The size of its header is known only once a port is open.
    incoming_ = outgoing_ = std::vector<std::uint8_t>(umad_size() + sizeof(Mad));
    for (const Agent agent : all_agents) {
      const bool tables = agent == Agent::Administrator;
      errno = 0;
      const int id = umad_register(descriptor_for(agent), static_cast<int>(agent), tables ? 2 : 1,
                                   tables ? 1 : 0, nullptr);
      // And every failure to register as EPERM.
      if (id < 0) return cannot_register(agent, errno != 0 ? errno : -id);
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
      umad_set_addr(outgoing_.data(), static_cast<int>(query.to.lid), static_cast<int>(query.to.queue_pair),
                    static_cast<int>(query.to.level), static_cast<int>(query.to.queue_key));
      umad_set_pkey(outgoing_.data(), query.to.key_index);
    }
    const int sent = umad_send(descriptor_for(query.agent), agents_.at(index_of(query.agent)),
                               outgoing_.data(), sizeof(Mad), milliseconds(timeout), 0);
    return sent < 0 ? Status(system_error("cannot send through " + name(), errno)) : Done{};
  }

  Result<std::optional<Arrival>> receive(Duration patience) override {
    if (descriptors_.size() == 1) return receive_from(descriptors_[0], milliseconds(patience));
    std::array<pollfd, 2> both{
        {{umad_get_fd(descriptors_[0]), POLLIN, 0}, {umad_get_fd(descriptors_[1]), POLLIN, 0}}};
    if (poll(both.data(), both.size(), milliseconds(patience)) <= 0) return std::optional<Arrival>();
    return receive_from(descriptors_[both[1].revents != 0 ? 1 : 0], 1);
  }

  MonoTime now() override { return std::chrono::steady_clock::now(); }
  const OwnPorts& own_ports() const override { return choice_.ports; }

 private:
  static std::size_t index_of(Agent agent) {
    return std::ranges::find(all_agents, agent) - all_agents.begin();
  }
  // To the library, zero means "do not wait at all" on receiving and "expect no reply" on sending.
  static int milliseconds(Duration span) {
    return static_cast<int>(
        std::clamp<std::int64_t>(std::chrono::ceil<std::chrono::milliseconds>(span).count(), 1, INT_MAX));
  }
  const std::string& name() const { return choice_.ports.chosen.name; }
  int descriptor_for(Agent agent) const {
    return agent == Agent::Subnet ? descriptors_.back() : descriptors_.front();
  }

  static Error cannot_open(const DevicePort& port, int cause) {
    const std::string what = fmt::format("cannot open {}/{}", port.device, port.number);
    if (cause == EACCES || cause == EPERM)
      return {
          what +
              ": this user has no access to /dev/infiniband/umad* (root has that, and the service once its "
              "udev rule is enabled)",
          cause};
    return system_error(what + ", which needs the ib_umad module and its files /dev/infiniband/umad*", cause);
  }

  Error cannot_register(Agent agent, int cause) const {
    if (agent == Agent::Subnet && (choice_.lacks_management || cause == EPROTONOSUPPORT))
      return {fmt::format(
                  "{} cannot send subnet management packets, as is usual for a virtual function; run this "
                  "on a host that has the physical port",
                  name()),
              cause};
    return system_error(
        fmt::format("{} cannot send management datagrams of class {:#x}", name(), static_cast<int>(agent)),
        cause);
  }

  Result<std::optional<Arrival>> receive_from(int descriptor, int patience) {
    int length = static_cast<int>(incoming_.size() - umad_size());
    const int outcome = umad_recv(descriptor, incoming_.data(), &length, patience);
    if (outcome == -ENOSPC && length <= largest_table && length + umad_size() > incoming_.size()) {
      incoming_.resize(umad_size() + length);
      return receive_from(descriptor, patience);
    }
    if (outcome == -ETIMEDOUT || (outcome < 0 && (errno == EINTR || errno == EAGAIN)))
      return std::optional<Arrival>();
    if (outcome < 0) return system_error("cannot receive through " + name(), -outcome);
    const auto* mad = static_cast<const std::uint8_t*>(umad_get_mad(incoming_.data()));
    return std::optional(
        Arrival{{mad, static_cast<std::size_t>(length)}, umad_status(incoming_.data()) != 0});
  }

  PortChoice choice_;
  std::vector<int> descriptors_;  // the last is for subnet management
  std::array<int, all_agents.size()> agents_{};
  std::vector<std::uint8_t> outgoing_;
  std::vector<std::uint8_t> incoming_;
};

}  // namespace

Result<std::unique_ptr<Transport>> open_umad(const std::optional<std::string>& port) {
  auto choice = choose_port(port);
  if (!choice) return choice.error();
  auto umad = std::make_unique<Umad>(std::move(*choice));
  if (const Status opened = umad->open(); !opened) return opened.error();
  return std::unique_ptr<Transport>(std::move(umad));
}

}  // namespace rdmawatch::fabric
