#include "../service.hpp"
#include "feed.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/service/node/routes.hpp"

namespace rdmawatch {
namespace {

class NodeService final : public DaemonService {
 public:
  NodeService(EventLoop& loop, std::unique_ptr<ReadingFeed> feed) : loop_(loop), feed_(std::move(feed)) {}

  Engine& engine() override { return feed_->engine(); }
  Routes routes() override {
    return node_routes(feed_->engine(), feed_->simulated(), [this] { return feed_->now(); });
  }

  void start() override {
    if (feed_->engine().health().node().devices().empty())
      log::warning("no RDMA devices to watch under {}/class/infiniband; serving none until some appear",
                   engine().config().sysfs_root);
    feed_->start(loop_);
  }

  Status reconfigure(Config config) override {
    engine().reconfigure(std::move(config));
    feed_->reconfigure();
    return Done{};
  }

 private:
  EventLoop& loop_;
  std::unique_ptr<ReadingFeed> feed_;
};

Result<NodeRuntime> make_runtime(const ServeOptions& options, const Config& config) {
  if (options.demo) return demo_node(config, *options.demo);
  auto store = std::make_shared<Store>(state_dir_of(config));
  if (const Status claimed = store->claim(); !claimed) return claimed.error();
  return open_node(config, std::move(store));
}

Result<std::unique_ptr<ReadingFeed>> make_feed(const ServeOptions& options, const Config& config) {
  if (options.replay) return replay_feed(config, *options.replay);
  auto runtime = make_runtime(options, config);
  if (!runtime) return runtime.error();
  return live_feed(std::move(*runtime));
}

}  // namespace

Status serve(const ServeOptions& options, const Config& config) {
  return run_service(options, [&](EventLoop& loop) -> Result<std::unique_ptr<DaemonService>> {
    auto feed = make_feed(options, config);
    if (!feed) return feed.error();
    return std::unique_ptr<DaemonService>(std::make_unique<NodeService>(loop, std::move(*feed)));
  });
}

}  // namespace rdmawatch
