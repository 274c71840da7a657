// What ethtool's netlink interface knows of a cable: FEC, why the link is down, and the module.
#include "rdmawatch/node/sources/backoff.hpp"
#include "rdmawatch/node/sources/ethtool_netlink.hpp"
#include "readers.hpp"

namespace rdmawatch {
namespace {

Error about(const std::string& netdev, const char* what, const Error& error) {
  return {netdev + ": " + what + ": " + error.message, error.code};
}

Sample read_links(const SysfsRoot& root, const ReadRequest& request) {
  const auto cables = cables_of(root, request, LinkLayer::Ethernet);
  if (cables.empty()) return {NotOffered{}};
  const auto ethtool = EthtoolNetlink::open();
  Sample sample;
  LinkReading reading;
  for (const auto& [port, netdev] : cables) {
    NetdevLink& link = reading.links.emplace_back(NetdevLink{port, netdev});
    CounterBlock& block = reading.counters.emplace_back(CounterBlock{Origin::Link, port, netdev});
    const auto note = [&, &name = netdev](const char* what, const Status& outcome) {
      if (!outcome && outcome.error().code != EOPNOTSUPP)
        sample.problems.push_back(about(name, what, outcome.error()).message);
    };
    note("FEC", ethtool ? ethtool->read_fec(link, block.counters) : ethtool.error());
    note("link state", ethtool ? ethtool->read_link_state(link, block.counters) : ethtool.error());
    if (const auto losses = read_number(root.netdev(netdev) + "/carrier_down_count"))
      block.counters.push_back({"carrier_down_count", *losses});
  }
  sample.payload = std::move(reading);
  return sample;
}

class OpticsReader final : public SourceReader {
 public:
  explicit OpticsReader(SysfsRoot root) : root_(std::move(root)) {}

  Sample read(const ReadRequest& request, Instant /*at*/) override {
    const auto cables = cables_of(root_, request, LinkLayer::Ethernet);
    if (cables.empty() || !request.options->optics) return {NotOffered{}};
    const auto ethtool = EthtoolNetlink::open();
    Modules modules;
    std::vector<Error> problems;
    for (const auto& [port, netdev] : cables) {
      // Some drivers log an error for each read of an empty cage.
      auto module = backoff_.attempt(netdev, [&, &name = netdev]() -> Result<Module> {
        if (!ethtool) return ethtool.error();
        return decode_module([&](ModuleRange range) { return ethtool->read_module(name, range); });
      });
      if (module) {
        module->port = port;
        module->netdev = netdev;
        modules.push_back(std::move(*module));
      } else if (module.error().code == EPERM) {
        return {NotOffered{},
                {},
                "optics are not read, since that needs CAP_NET_ADMIN; grant it, or set 'sources: {optics: "
                "false}'"};
      } else if (module.error().code != EOPNOTSUPP) {
        problems.push_back(about(netdev, "module", module.error()));
      }
    }
    if (modules.empty() && problems.empty()) return {NotOffered{}};
    const bool any_read = !modules.empty();
    return partial_sample(std::move(modules), any_read, problems);
  }

 private:
  SysfsRoot root_;
  Backoff backoff_;
};

}  // namespace

std::unique_ptr<SourceReader> make_link_reader(const SysfsRoot& root) {
  return stateless_reader(root, read_links);
}

std::unique_ptr<SourceReader> make_optics_reader(const SysfsRoot& root) {
  return std::make_unique<OpticsReader>(root);
}

}  // namespace rdmawatch
