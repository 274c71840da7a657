#include <algorithm>
#include <map>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/sources/ethtool_statistics.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

class EthtoolReader final : public SourceReader {
 public:
  explicit EthtoolReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request) override {
    if (!request.info.kernel_index) return {NotOffered{}};
    std::erase_if(netdevs_, [&](const auto& known) { return !request.netdevs.contains(known.first); });
    const auto wanted = [&](const std::string& name) {
      return match_spelling(Origin::Ethtool, name, family_of_driver(request.entry.driver)) != nullptr ||
             std::ranges::any_of(request.options->extra_ethtool,
                                 [&](const std::string& glob) { return glob_matches(glob, name); });
    };
    CounterBlocks blocks;
    std::vector<Error> problems;
    std::set<std::string> unread = request.netdevs;
    for (const PortInfo& port : request.info.ports) {
      for (const std::string& netdev : port.physical_netdevs()) {
        if (unread.erase(netdev) == 0 || !root_.reaches_netdev(netdev)) continue;
        auto counters = netdevs_[netdev].read(ethtool_ioctl(netdev), wanted);
        if (counters) {
          blocks.push_back({Origin::Ethtool, port.number, netdev, std::move(*counters)});
        } else if (counters.error().code != EOPNOTSUPP) {
          blocks.push_back({Origin::Ethtool, port.number, netdev, {}, true});
          problems.push_back({netdev + ": " + counters.error().message, counters.error().code});
        }
      }
    }
    return counter_sample(std::move(blocks), problems);
  }

 private:
  SysfsRoot root_;
  std::map<std::string, EthtoolStatistics> netdevs_;
};

}  // namespace

std::unique_ptr<SourceReader> make_ethtool_reader(const SysfsRoot& root) {
  return std::make_unique<EthtoolReader>(root);
}

}  // namespace rdmawatch
