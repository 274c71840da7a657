#include "service.hpp"

#include <csignal>

#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/version.hpp"
#include "service_manager.hpp"
#include "web_guard.hpp"

namespace rdmawatch {
namespace {

class Daemon {
 public:
  Daemon(ServeOptions options, EventLoop& loop, std::unique_ptr<DaemonService> service)
      : options_(std::move(options)), loop_(loop), service_(std::move(service)) {}

  Status listen() {
    const Config& config = service_->config();
    const auto handler = [this](const http::Request& request, const http::Respond& respond) {
      service_->route(request, respond);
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
    auto tcp = http::Server::on_tcp(loop_.context(), *parse_listen_address(config.listen), guarded, tls);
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
    service_->start();
    service_manager_.ready();

    loop_.run();
    ServiceManager::stopping();
    servers_.clear();
    service_->stop();
  }

  Status reload() {
    ServiceManager::reloading();
    const Status taken = take_new_config();
    service_manager_.ready();
    if (taken) {
      log::info("configuration reloaded");
      return Done{};
    }
    const Error refusal{"reload failed, so the old settings stay: " + taken.error().message};
    log::error("{}", refusal.message);
    return refusal;
  }

 private:
  Status take_new_config() {
    auto config = load_config(options_.flags);
    if (!config) return config.error();
    if (Status loaded = guard_ ? guard_->load() : Done{}; !loaded) return loaded;
    const Config& old = service_->config();
    const auto keep = [](const char* key, auto& wanted, const auto& running) {
      if (std::exchange(wanted, running) != running) log::warning("'{}' changes only with a restart", key);
    };
    keep("listen", config->listen, old.listen);
    keep("sysfs_root", config->sysfs_root, old.sysfs_root);
    keep("state_dir", config->state_dir, old.state_dir);
    keep("socket", config->socket, old.socket);
    return service_->reconfigure(std::move(*config));
  }

  ServeOptions options_;
  EventLoop& loop_;
  std::unique_ptr<DaemonService> service_;
  ServiceManager service_manager_{loop_, [this] { return service_->describe(); }};
  std::optional<WebGuard> guard_;
  std::vector<http::Server> servers_;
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
  auto service = make(loop, [&] { return daemon->reload(); });
  if (!service) return service.error();
  daemon.emplace(options, loop, std::move(*service));
  if (Status listening = daemon->listen(); !listening) return listening;
  daemon->run();
  return Done{};
}

void log_still_firing(const std::vector<Alert>& alerts) {
  for (const Alert& alert : alerts) {
    log::warning("{}: still firing: {} ({}) since {}: {}", describe_subject(alert), alert.key.rule,
                 to_string(alert.severity), format_time(alert.since), alert.message);
  }
}

void log_event(const Event& event) {
  const std::string subject = event.device.empty() ? "" : unit_name(event.device, event.unit.port) + ": ";
  log::write(event.worrying ? log::Level::Warning : log::Level::Info, subject + event.message);
}

}  // namespace rdmawatch
