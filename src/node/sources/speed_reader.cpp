#include <linux/ethtool.h>
#include "rdmawatch/node/sources/ethtool_statistics.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

std::optional<BitRate> read_speed(const SysfsRoot& root, const ReadRequest& request,
                                  const std::string& netdev) {
  std::uint64_t megabits = 0;
  // While the network lock is held, the ioctl sleeps, but a read of the file spins.
  if (request.info.kernel_index && root.reaches_netdev(netdev)) {
    ethtool_cmd settings{.cmd = ETHTOOL_GSET};
    if (ethtool_ioctl(netdev)(&settings) == 0) megabits = ethtool_cmd_speed(&settings);
  } else {
    megabits = read_number(root.netdev(netdev) + "/speed").value_or(0);
  }
  if (megabits == 0 || megabits >= UINT32_MAX) return std::nullopt;
  return BitRate{static_cast<double>(megabits) * 1e6};
}

// Apart from the state, since it waits for the kernel's network lock, which any NIC can hold for a minute.
Sample read_speeds(const SysfsRoot& root, const ReadRequest& request) {
  if (request.entry.function != FunctionKind::Physical && request.netdevs.empty()) return {NotOffered{}};
  std::optional<NetdevSpeeds> speeds;
  for (const PortInfo& port : request.info.ports) {
    if (port.link_layer != LinkLayer::Ethernet || port.physical_netdevs().empty()) continue;
    if (!speeds) speeds.emplace();
    std::vector<std::string> netdevs = port.members;
    netdevs.push_back(port.netdev);
    for (const std::string& netdev : netdevs) {
      if (const auto speed = read_speed(root, request, netdev)) (*speeds)[netdev] = *speed;
    }
  }
  return speeds ? Sample{std::move(*speeds)} : Sample{NotOffered{}};
}

}  // namespace

std::unique_ptr<SourceReader> make_speed_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_speeds);
}

}  // namespace rdmawatch
