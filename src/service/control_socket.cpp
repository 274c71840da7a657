#include "control_socket.hpp"

namespace rdmawatch {
namespace {

constexpr Duration look_interval = 1s;

}  // namespace

Status ControlSocket::listen() {
  server_.reset();
  auto server = http::Server::on_unix_socket(loop_.context(), path_, handler_);
  if (!server) return server.error();
  server_.emplace(std::move(*server));
  timer_.set(Instant::now().mono + look_interval);
  return Done{};
}

void ControlSocket::look() {
  const bool had_one = server_.has_value();
  if (had_one && server_->owns_path()) return timer_.set(Instant::now().mono + look_interval);
  const Status listening = listen();
  if (listening) return on_news_("the socket " + path_ + " was missing, and has been made again");
  if (had_one) on_news_("commands cannot reach this daemon any more: " + listening.error().message);
  // Another daemon has the path now, and must find it free whenever it restarts.
  if (listening.error().code != EADDRINUSE) timer_.set(Instant::now().mono + look_interval);
}

}  // namespace rdmawatch
