// How each port is set up: its GIDs and P_Keys, and the flow control of its cables.
#include <linux/ethtool.h>

#include <algorithm>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/node/sources/dcb_netlink.hpp"
#include "rdmawatch/node/sources/ethtool_statistics.hpp"
#include "rdmawatch/node/sources/lldp.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

// Calls `take` on the numbered files of a table until too many in a row were empty. False if there is no
// table.
bool read_table(const std::string& directory, unsigned most_empty,
                const std::function<bool(unsigned, const std::string&)>& take) {
  constexpr unsigned most_entries = 4096;
  unsigned index = 0;
  for (unsigned empty = 0; empty < most_empty && index < most_entries; ++index) {
    const auto text = read_attribute(directory + "/" + std::to_string(index));
    if (!text && (text.error().code == ENOENT || index == 0)) break;
    empty = text && take(index, *text) ? 0 : empty + 1;
  }
  return index > 0;
}

PortSettings read_addresses(const std::string& directory, PortNumber number, bool whole) {
  PortSettings port{number, std::vector<GidEntry>(), std::vector<PartitionKey>()};
  const bool has_gids =
      read_table(directory + "/gids", whole ? UINT_MAX : 32, [&](unsigned index, const std::string& text) {
        const auto gid = parse_gid(text);
        if (!gid || gid->guid == Guid{}) return false;
        const std::string slot = std::to_string(index);
        port.gids->push_back({index, *gid, read_text(directory + "/gid_attrs/types/" + slot),
                              read_text(directory + "/gid_attrs/ndevs/" + slot)});
        return true;
      });
  const bool has_keys = read_table(
      directory + "/pkeys", whole ? UINT_MAX : 2, [&](unsigned /*index*/, const std::string& text) {
        const PartitionKey key{static_cast<std::uint16_t>(parse_number(text).value_or(0))};
        if (key.partition() != 0) port.pkeys->push_back(key);
        return key.partition() != 0;
      });
  if (!has_gids) port.gids.reset();
  if (!has_keys) port.pkeys.reset();
  return port;
}

// Each file is a firmware command, and the audit minds only the priorities that RoCE uses. So where PFC says
// which those are, the others are read in turn, one each time.
class EcnSettings {
 public:
  std::optional<Priorities> read(const std::string& netdev_directory, Priorities lossless) {
    const std::optional<Priorities> before = std::exchange(known_, std::nullopt);
    turn_ = Priority{static_cast<std::uint8_t>((static_cast<unsigned>(turn_) + 1) % priority_count)};
    Priorities enabled;
    for (std::uint8_t index = 0; index < priority_count; ++index) {
      const Priority priority{index};
      const bool due = !before || lossless.empty() || lossless.has(priority) || priority == turn_;
      const auto on = due ? is_on(netdev_directory, std::to_string(index)) : before->has(priority);
      if (!on) return std::nullopt;
      if (*on) enabled.add(priority);
    }
    return known_ = enabled;
  }

 private:
  // Both the notifying and the reacting side must be.
  static std::optional<bool> is_on(const std::string& netdev_directory, const std::string& priority) {
    const auto notifies = read_number(netdev_directory + "/ecn/roce_np/enable/" + priority);
    const auto reacts =
        notifies ? read_number(netdev_directory + "/ecn/roce_rp/enable/" + priority) : notifies;
    return reacts ? std::optional(*notifies != 0 && *reacts != 0) : std::nullopt;
  }

  std::optional<Priorities> known_;
  Priority turn_{};
};

class SettingsReader final : public SourceReader {
 public:
  explicit SettingsReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    std::erase_if(listeners_, [&](const auto& known) {
      return !request.netdevs.contains(known.first) || !known.second.socket.listens_on(known.first);
    });
    std::erase_if(ecn_, [&](const auto& known) { return !request.netdevs.contains(known.first); });
    Sample sample{NotOffered{}};
    NetworkSettings ports;
    for (const PortInfo& info : request.info.ports) {
      if (info.representor) continue;
      PortSettings port = read_addresses(root_.port(request.entry.name, info.number), info.number,
                                         request.options->every_detail);
      for (const std::string& netdev : info.physical_netdevs()) {
        if (info.link_layer == LinkLayer::Ethernet && request.netdevs.contains(netdev))
          port.netdevs.push_back(read_netdev(request, netdev, sample));
      }
      if (port.gids || port.pkeys || !port.netdevs.empty()) ports.push_back(std::move(port));
    }
    if (!ports.empty()) sample.payload = std::move(ports);
    return sample;
  }

 private:
  struct Listener {
    LldpSocket socket;
    LldpMemory memory{};
  };

  NetdevSettings read_netdev(const ReadRequest& request, const std::string& netdev, Sample& sample) {
    NetdevSettings settings{netdev};
    if (const auto mtu = read_number(root_.netdev(netdev) + "/mtu"))
      settings.mtu = static_cast<MtuBytes>(*mtu);
    if (request.info.kernel_index && root_.reaches_netdev(netdev)) ask_driver(request, settings, sample);
    settings.ecn = ecn_[netdev].read(root_.netdev(netdev), settings.host.pfc.value_or(Priorities{}));
    return settings;
  }

  void ask_driver(const ReadRequest& request, NetdevSettings& settings, Sample& sample) {
    const std::string& netdev = settings.netdev;

    if (const Status read = read_dcb(settings, family_of_driver(request.entry.driver)); !read)
      sample.problems.push_back(netdev + ": " + read.error().message);
    if (const std::string trust = read_text(root_.netdev(netdev) + "/qos/trust"); !trust.empty())
      settings.trust = trust;
    if (ethtool_pauseparam pause{.cmd = ETHTOOL_GPAUSEPARAM}; ethtool_ioctl(netdev)(&pause) == 0) {
      // One direction is enough to clash with PFC, but only both make a link lossless.
      const int directions = (pause.rx_pause != 0 ? 1 : 0) + (pause.tx_pause != 0 ? 1 : 0);
      settings.link_pause = directions >= (settings.host.pfc.value_or(Priorities{}).empty() ? 2 : 1);
    }
    if (request.options->lldp) listen(settings, sample);
  }

  void listen(NetdevSettings& settings, Sample& sample) {
    if (!listeners_.contains(settings.netdev)) {
      auto socket = LldpSocket::open(settings.netdev);
      if (!socket) {
        sample.advice = socket.error().message;
        return;
      }
      listeners_.emplace(settings.netdev, Listener{std::move(*socket)});
    }
    Listener& listener = listeners_.at(settings.netdev);
    listener.socket.drain(listener.memory);
    listener.memory.report(settings, Instant::now().mono);
  }

  SysfsRoot root_;
  std::map<std::string, Listener> listeners_;
  std::map<std::string, EcnSettings> ecn_;
};

}  // namespace

std::unique_ptr<SourceReader> make_settings_reader(const SysfsRoot& root) {
  return std::make_unique<SettingsReader>(root);
}

}  // namespace rdmawatch
