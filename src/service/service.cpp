#include "service.hpp"

#include <csignal>

#include "control_socket.hpp"
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/service/background_thread.hpp"
#include "service_manager.hpp"
#include "web_guard.hpp"

namespace rdmawatch {
namespace {

class Daemon {
 public:
  Daemon(ServeOptions options, EventLoop& loop, std::unique_ptr<DaemonService> service)
      : options_(std::move(options)), loop_(loop), service_(std::move(service)), routes_(service_->routes()) {
    routes_.reload = [this] { return reload(); };
    routes_.status = [this] {
      return DaemonStatus{reloaded_ && !(guard_ && guard_->refused_change()), configured_,
                          log::dropped_lines()};
    };
  }

  Status listen() {
    const Config& config = routes_.engine.config();
    const http::Handler handler = std::bind_front(route, std::cref(routes_));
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
    auto tcp = http::Server::on_tcp(loop_.context(), *parse_listen_address(config.listen), guarded, tls);
    if (!tcp) return tcp.error();
    // Without its default socket the daemon still watches; one that was asked for must be had.
    const std::string path = socket_of(config);
    Status local = socket_.emplace(loop_, path, handler, std::bind_front(&Daemon::warn, this)).listen();
    if (!local && config.socket) return local;
    if (!local) log::warning("commands cannot reach this daemon; pass --socket: {}", local.error().message);
    log::info("rdmawatch {} listening on {}{}", version(), tcp->address(), local ? " and " + path : "");
    tcp_.emplace(std::move(*tcp));
    return Done{};
  }

  void run() {
    Engine& engine = routes_.engine;
    if (routes_.simulated) {
      log::warning("all readings are SIMULATED; no hardware is being watched");
      log::set_prefix("[simulated] ");
    }
    for (const Alert& alert : engine.verdict(routes_.now()).alerts) {
      log::warning("{}: still firing: {} ({}) since {}: {}", describe_subject(alert), alert.key.rule,
                   to_string(alert.severity), format_time(alert.since), alert.message);
    }
    engine.log_events();
    engine.state().queue().defer_with(std::bind_front(&BackgroundThread::run, &store_thread_));
    warn_of_settings();
    service_->start();
    service_manager_.ready();
    loop_.run();

    ServiceManager::stopping();
    tcp_.reset();
    socket_.reset();
    engine.close(routes_.now());
    service_->stop();
    if (!store_thread_.drain(shutdown_patience))
      log::warning("the store did not finish its last write in time");
  }

  Status reload() {
    ServiceManager::reloading();
    const Status taken = take_new_config();
    service_manager_.ready();
    reloaded_ = static_cast<bool>(taken);
    if (taken) {
      configured_ = Instant::now().wall;
      log::info("configuration reloaded");
      warn_of_settings();
      return Done{};
    }
    const Error refusal{"reload failed, so the old settings stay: " + taken.error().message};
    log::error("{}", refusal.message);
    routes_.engine.state().add(Event{.at = routes_.now().wall, .message = refusal.message, .worrying = true});
    return refusal;
  }

 private:
  void warn(const std::string& message) {
    routes_.engine.note({.at = routes_.now().wall, .message = message, .worrying = true});
  }

  void warn_of_settings() {
    for (const auto& warnings : {routes_.engine.config().warnings, service_->warnings()}) {
      for (const std::string& warning : warnings) warn(warning);
    }
    if (guard_ && !guard_->protects())
      warn(*options_.web_config_file +
           " sets neither tls_server_config nor basic_auth_users, so anyone can read this port in the clear");
  }

  Status take_new_config() {
    auto config = load_config(options_.flags);
    if (!config) return config.error();
    if (Status loaded = guard_ ? guard_->load() : Done{}; !loaded) return loaded;
    const Config& old = routes_.engine.config();
    const auto keep = [&](const char* key, auto& wanted, const auto& running) {
      if (std::exchange(wanted, running) != running)
        config->warnings.push_back(fmt::format("'{}' changes only with a restart", key));
    };
    keep("listen", config->listen, old.listen);
    keep("sysfs_root", config->sysfs_root, old.sysfs_root);
    keep("state_dir", config->state_dir, old.state_dir);
    keep("socket", config->socket, old.socket);
    return service_->reconfigure(std::move(*config));
  }

  // The line for `systemctl status`.
  std::string describe() const {
    const Verdict verdict = routes_.engine.verdict(routes_.now());
    return fmt::format("{}{}: {}", to_string(verdict.health), routes_.simulated ? " (SIMULATED)" : "",
                       verdict.headline());
  }

  ServeOptions options_;
  EventLoop& loop_;
  std::unique_ptr<DaemonService> service_;
  Routes routes_;
  BackgroundThread store_thread_{loop_};
  ServiceManager service_manager_{loop_, [this] { return describe(); }};
  std::optional<WebGuard> guard_;
  std::optional<http::Server> tcp_;
  std::optional<ControlSocket> socket_;
  WallTime configured_ = Instant::now().wall;
  bool reloaded_ = true;
};

}  // namespace

Status run_service(const ServeOptions& options, const MakeService& make) {
  // A closed log pipe or a file size limit must be an error of that write, not the end of the daemon.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  EventLoop loop;
  std::optional<Daemon> daemon;
  // Caught from here on, and handled once the loop runs.
  loop.on_signals({SIGHUP, SIGINT, SIGTERM},
                  [&](int number) { number == SIGHUP ? static_cast<void>(daemon->reload()) : loop.stop(); });
  auto service = make(loop);
  if (!service) return service.error();
  daemon.emplace(options, loop, std::move(*service));
  if (Status listening = daemon->listen(); !listening) return listening;
  daemon->run();
  return Done{};
}

}  // namespace rdmawatch
