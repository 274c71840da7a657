#include "service_manager.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "rdmawatch/base/io/environment.hpp"
#include "rdmawatch/base/io/unix_socket.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// The protocol is that of sd_notify(3).
void notify_systemd(std::string_view message) {
  auto path = environment("NOTIFY_SOCKET");
  if (!path) return;
  if (path->front() == '@') path->front() = '\0';
  if (const auto manager = connect_unix_socket(*path, SocketKind::Datagram, 5s))
    send(manager->get(), message.data(), message.size(), MSG_NOSIGNAL);
}

std::optional<Duration> watchdog_limit() {
  const auto watched = environment("WATCHDOG_PID");
  if (watched && *watched != std::to_string(getpid())) return std::nullopt;
  const std::uint64_t microseconds = parse_unsigned(environment("WATCHDOG_USEC").value_or("")).value_or(0);
  if (microseconds == 0) return std::nullopt;
  return std::chrono::microseconds(std::min<std::uint64_t>(microseconds, 24h / 1us));
}

}  // namespace

ServiceManager::ServiceManager(EventLoop& loop, std::function<std::string()> describe)
    : describe_(std::move(describe)), timer_(loop, [this] { beat(); }) {
  if (const auto limit = watchdog_limit()) period_ = std::min(period_, *limit / 2);
}

void ServiceManager::ready() {
  notify_systemd("READY=1");
  // The first beat waits a moment, so that its status has readings behind it.
  if (environment("NOTIFY_SOCKET")) timer_.set(Instant::now().mono + std::min<Duration>(period_, 1s));
}

void ServiceManager::reloading() {
  notify_systemd("RELOADING=1");
}

void ServiceManager::stopping() {
  notify_systemd("STOPPING=1");
}

// On the event loop, so it stops exactly when that does.
void ServiceManager::beat() {
  notify_systemd("WATCHDOG=1\nSTATUS=" + printable(describe_()));
  timer_.set(Instant::now().mono + period_);
}

}  // namespace rdmawatch
