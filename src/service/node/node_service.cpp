#include "../service.hpp"
#include "feed.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "rdmawatch/service/node/routes.hpp"
#include "rdmawatch/service/worker_pool.hpp"

namespace rdmawatch {
namespace {

class NodeService final : public DaemonService {
 public:
  NodeService(EventLoop& loop, Reload reload, std::unique_ptr<ReadingFeed> feed)
      : loop_(loop),
        feed_(std::move(feed)),
        served_{feed_->engine(), feed_->simulated(), [this] { return feed_->now(); }, std::move(reload)} {}

  const Config& config() const override { return feed_->engine().config(); }

  void start() override {
    NodeEngine& engine = feed_->engine();
    if (feed_->simulated()) {
      log::warning("all readings are SIMULATED; no hardware is being watched");
      log::set_prefix("[simulated] ");
    }
    if (engine.health().node().devices().empty())
      log::warning("no RDMA devices to watch under {}/class/infiniband; serving none until some appear",
                   config().sysfs_root);
    log_still_firing(engine.health().alerts());
    engine.log_events();
    engine.defer_with([this, post = loop_.poster()](std::function<void()> work, std::function<void()> done) {
      store_thread_.submit([post, work = std::move(work), done = std::move(done)]() mutable {
        work();
        // It may hold a connection, which only the loop's thread may let go of.
        post(std::move(done));
      });
    });
    feed_->start(loop_);
  }

  void route(const http::Request& request, const http::Respond& respond) override {
    rdmawatch::route(served_, request, respond);
  }

  Status reconfigure(Config config) override {
    feed_->engine().reconfigure(std::move(config));
    feed_->reconfigure();
    return Done{};
  }

  std::string describe() const override {
    const Verdict verdict = judge_node(feed_->engine().health(), feed_->now());
    return fmt::format("{}{}: {}", to_string(verdict.health), feed_->simulated() ? " (SIMULATED)" : "",
                       verdict.summary);
  }

  void stop() override {
    feed_->engine().close(feed_->now());
    if (!store_thread_.wait_until_idle(final_save_patience))
      log::warning("the store did not finish its last write in time");
  }

 private:
  EventLoop& loop_;
  std::unique_ptr<ReadingFeed> feed_;
  Served served_;
  WorkerPool store_thread_{1};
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
  return run_service(options, [&](EventLoop& loop, Reload reload) -> Result<std::unique_ptr<DaemonService>> {
    auto feed = make_feed(options, config);
    if (!feed) return feed.error();
    return std::unique_ptr<DaemonService>(
        std::make_unique<NodeService>(loop, std::move(reload), std::move(*feed)));
  });
}

}  // namespace rdmawatch
