// How each port is set up: its GIDs and P_Keys, and the flow control of its cables.
#include <fmt/format.h>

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

std::optional<std::vector<GidEntry>> read_gids(const std::string& directory, bool whole) {
  constexpr unsigned most_entries = 4096;
  const unsigned most_empty = whole ? most_entries : 32;
  std::vector<GidEntry> gids;
  unsigned index = 0;
  for (unsigned empty = 0; empty < most_empty && index < most_entries; ++index) {
    const auto in = [&](const char* folder) { return fmt::format("{}/{}/{}", directory, folder, index); };
    const auto text = read_attribute(in("gids"));
    if (!text && (text.error().code == ENOENT || index == 0)) break;
    const auto gid = parse_gid(text.value_or(""));
    empty = gid && gid->guid != Guid{} ? 0 : empty + 1;
    if (empty == 0)
      gids.push_back({index, *gid, read_text(in("gid_attrs/types")), read_text(in("gid_attrs/ndevs"))});
  }
  return index > 0 ? std::optional(gids) : std::nullopt;
}

// Each entry is a firmware command, and a table can have holes anywhere. So it is read whole once. After that
// the entries in use are read each time, and a few of the empty ones in turn.
class PkeyTable {
 public:
  void read(const std::string& directory, bool whole, PortSettings& port) {
    constexpr std::size_t most_entries = 4096;
    constexpr std::size_t empty_ones_a_turn = 4;
    const auto entry = [&](std::size_t index) {
      return read_attribute(directory + "/pkeys/" + std::to_string(index));
    };
    const auto key_in = [](const std::string& text) {
      return PartitionKey{static_cast<std::uint16_t>(parse_number(text).value_or(0))};
    };
    if (whole || keys_.empty()) {
      keys_.clear();
      for (auto text = entry(0); text && keys_.size() < most_entries; text = entry(keys_.size()))
        keys_.push_back(key_in(*text));
    } else {
      const std::vector<PartitionKey> before = keys_;
      for (std::size_t index = 0; index < keys_.size(); ++index) {
        // A new key most often takes the place after one that is in use.
        const bool likely = index == 0 || before[index].partition() != 0 || keys_[index - 1].partition() != 0;
        if (!likely && (index + keys_.size() - turn_) % keys_.size() >= empty_ones_a_turn) continue;
        const auto text = entry(index);
        if (!text) return keys_.clear();
        keys_[index] = key_in(*text);
      }
      turn_ = (turn_ + empty_ones_a_turn) % keys_.size();
    }
    if (keys_.empty()) return;
    port.first_pkey = keys_.front();
    std::ranges::copy_if(keys_, std::back_inserter(port.pkeys.emplace()),
                         [](PartitionKey key) { return key.partition() != 0; });
  }

 private:
  std::vector<PartitionKey> keys_;
  std::size_t turn_ = 0;
};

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
      if (info.is_stand_in()) continue;
      const std::string directory = root_.port(request.entry.name, info.number);
      PortSettings port{info.number, read_gids(directory, request.options->every_detail)};
      pkeys_[info.number].read(directory, request.options->every_detail, port);
      if (port.gids && info.link_layer == LinkLayer::Ethernet && request.info.kernel_index && root_.is_own())
        port.addresses = read_ip_addresses(root_, *port.gids);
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
  std::map<PortNumber, PkeyTable> pkeys_;
};

}  // namespace

std::unique_ptr<SourceReader> make_settings_reader(const SysfsRoot& root) {
  return std::make_unique<SettingsReader>(root);
}

}  // namespace rdmawatch
