#include "control_socket.hpp"

namespace rdmawatch {
namespace {

constexpr Duration look_interval = 1s;

}  // namespace

Status ControlSocket::listen() {
  timer_.set(Instant::now().mono + look_interval);
  server_.reset();
  auto server = http::Server::on_unix_socket(loop_.context(), path_, handler_);
  if (!server) return server.error();
  server_.emplace(std::move(*server));
  return Done{};
}

void ControlSocket::look() {
  const bool had_one = server_.has_value();
  if (had_one && server_->owns_path()) return timer_.set(Instant::now().mono + look_interval);
  const Status listening = listen();
  if (listening) on_news_("the socket " + path_ + " was missing, and has been made again");
  if (!listening && had_one)
    on_news_("commands cannot reach this daemon any more: " + listening.error().message);
}

}  // namespace rdmawatch
