#include "rdmawatch/daemon/serve.hpp"

#include <csignal>

#include "feed.hpp"
#include "rdmawatch/base/log.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/daemon/routes.hpp"
#include "rdmawatch/daemon/worker_pool.hpp"
#include "rdmawatch/health/verdict.hpp"
#include "service_manager.hpp"
#include "web_guard.hpp"

namespace rdmawatch {
namespace {

constexpr Duration final_save_patience = 1500ms;

class Daemon {
 public:
  Daemon(ServeOptions options, EventLoop& loop, std::unique_ptr<Feed> feed)
      : options_(std::move(options)),
        loop_(loop),
        feed_(std::move(feed)),
        served_{feed_->watch(), feed_->simulated(), [this] { return feed_->now(); },
                [this] { return reload(); }} {}

  Status listen() {
    const Config& config = feed_->watch().config();
    const auto handler = [this](const http::Request& request, const http::Respond& respond) {
      route(served_, request, respond);
    };
    http::Handler guarded = handler;
    http::TlsSource tls;
    if (options_.web_config_file) {
      if (const Status loaded = guard_.emplace(*options_.web_config_file, loop_).load(); !loaded)
        return Error{loaded.error().message, EINVAL};
      guarded = [this, handler](const http::Request& request, const http::Respond& respond) {
        guard_->admit(request, respond, handler);
      };
      tls = [this] { return guard_->tls(); };
    }
    auto tcp =
        http::Server::on_tcp(loop_.context(), *http::parse_listen_address(config.listen), guarded, tls);
    if (!tcp) return tcp.error();
    // Without its default socket the daemon still watches; one that was asked for must be had.
    auto local = http::Server::on_unix_socket(loop_.context(), socket_of(config), handler);
    if (!local && config.socket) return local.error();
    if (!local) log::warning("commands cannot reach this daemon; pass --socket: {}", local.error().message);
    log::info("rdmawatch {} listening on {}{}", version(), tcp->address(),
              local ? " and " + local->address() : "");
    servers_.push_back(std::move(*tcp));
    if (local) servers_.push_back(std::move(*local));
    return Done{};
  }

  void run() {
    Watch& watch = feed_->watch();
    greet();
    watch.log_events();
    watch.defer_with([this, post = loop_.poster()](std::function<void()> work, std::function<void()> done) {
      store_thread_.submit([post, work = std::move(work), done = std::move(done)] {
        work();
        post(done);
      });
    });
    feed_->start(loop_);
    service_manager_.ready();
    loop_.run();
    ServiceManager::stopping();

    servers_.clear();
    watch.close(served_.now());
    if (!store_thread_.wait_until_idle(final_save_patience))
      log::warning("the store did not finish its last write in time");
  }

  Status reload() {
    ServiceManager::reloading();
    Status outcome = take_new_config();
    service_manager_.ready();
    return outcome;
  }

 private:
  Status take_new_config() {
    auto config = load_config(options_.flags);
    if (!config) {
      const Error refusal{"reload failed, so the old settings stay: " + config.error().message};
      log::error("{}", refusal.message);
      return refusal;
    }
    const Config& old = feed_->watch().config();
    const auto keep = [](const char* key, auto& wanted, const auto& running) {
      if (std::exchange(wanted, running) != running) log::warning("'{}' changes only with a restart", key);
    };
    keep("listen", config->listen, old.listen);
    keep("sysfs_root", config->sysfs_root, old.sysfs_root);
    keep("state_dir", config->state_dir, old.state_dir);
    keep("socket", config->socket, old.socket);
    feed_->watch().reconfigure(std::move(*config));
    feed_->reconfigure();
    log::info("configuration reloaded");
    return Done{};
  }

  std::string describe() const {
    const Verdict verdict = judge_node(feed_->watch().monitor(), feed_->now());
    return fmt::format("{}{}: {}", to_string(verdict.health), feed_->simulated() ? " (SIMULATED)" : "",
                       verdict.summary);
  }

  void greet() const {
    const Monitor& monitor = feed_->watch().monitor();
    if (feed_->simulated()) {
      log::warning("all readings are SIMULATED; no hardware is being watched");
      log::set_prefix("[simulated] ");
    }
    if (monitor.node().devices().empty()) {
      log::warning("no RDMA devices to watch under {}/class/infiniband; serving none until some appear",
                   feed_->watch().config().sysfs_root);
    }
    for (const Alert& alert : monitor.alerts()) {
      log::warning("{}: still firing: {} ({}) since {}: {}", describe_subject(alert), alert.key.rule,
                   to_string(alert.severity), format_time(alert.since), alert.message);
    }
  }

  ServeOptions options_;
  EventLoop& loop_;
  std::unique_ptr<Feed> feed_;
  Served served_;
  WorkerPool store_thread_{1};
  ServiceManager service_manager_{loop_, [this] { return describe(); }};

  std::optional<WebGuard> guard_;
  std::vector<http::Server> servers_;
};

Result<Rig> make_rig(const ServeOptions& options, const Config& config) {
  if (options.demo) return rig_demo(config, *options.demo);
  auto store = std::make_shared<Store>(state_dir_of(config));
  if (const Status claimed = store->claim(); !claimed) return claimed.error();
  return rig_kernel(config, std::move(store));
}

Result<std::unique_ptr<Feed>> make_feed(const ServeOptions& options, const Config& config) {
  if (options.replay) return replay_feed(config, *options.replay);
  auto rig = make_rig(options, config);
  if (!rig) return rig.error();
  return live_feed(std::move(*rig));
}

}  // namespace

Status serve(const ServeOptions& options, const Config& config) {
  // A closed log pipe or a file size limit must be an error of that write, not the end of the daemon.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  EventLoop loop;
  std::optional<Daemon> daemon;
  // Caught from here on, and handled once the loop runs.
  loop.on_signals({SIGHUP, SIGINT, SIGTERM},
                  [&](int number) { number == SIGHUP ? static_cast<void>(daemon->reload()) : loop.stop(); });
  auto feed = make_feed(options, config);
  if (!feed) return feed.error();
  daemon.emplace(options, loop, std::move(*feed));
  if (Status listening = daemon->listen(); !listening) return listening;
  daemon->run();
  return Done{};
}

}  // namespace rdmawatch
