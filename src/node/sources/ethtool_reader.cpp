#include <algorithm>
#include <map>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/model/catalog.hpp"
#include "rdmawatch/node/sources/ethtool_statistics.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

class EthtoolReader final : public SourceReader {
 public:
  explicit EthtoolReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    std::erase_if(netdevs_, [&](const auto& known) { return !request.netdevs.contains(known.first); });
    const auto wanted = [&](const std::string& name) {
      if (!request.options->only_counters.empty()) return request.options->only_counters.contains(name);
      return is_wanted_statistic(name, request.entry, request.options->extra_ethtool);
    };
    CounterBlocks blocks;
    std::vector<Error> problems;
    for (const auto& [port, netdev] : cables_of(root_, request)) {
      auto counters = netdevs_[netdev].read(ethtool_ioctl(netdev), wanted);
      if (counters) {
        blocks.push_back({Origin::Ethtool, port, netdev, std::move(*counters)});
      } else if (counters.error().code != EOPNOTSUPP) {
        blocks.push_back({Origin::Ethtool, port, netdev, {}, true});
        problems.push_back({netdev + ": " + counters.error().message, counters.error().code});
      }
    }
    return counter_sample(std::move(blocks), problems);
  }

 private:
  SysfsRoot root_;
  std::map<std::string, EthtoolStatistics> netdevs_;
};

}  // namespace

bool is_wanted_statistic(const std::string& name, const DeviceEntry& device,
                         const std::vector<std::string>& extra) {
  return match_spelling(Origin::Ethtool, name, family_of_driver(device.driver)) != nullptr ||
         std::ranges::any_of(extra, [&](const std::string& glob) { return glob_matches(glob, name); });
}

std::unique_ptr<SourceReader> make_ethtool_reader(const SysfsRoot& root) {
  return std::make_unique<EthtoolReader>(root);
}

}  // namespace rdmawatch
