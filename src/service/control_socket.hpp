#pragma once

#include "rdmawatch/http/server.hpp"
#include "rdmawatch/service/event_loop.hpp"

namespace rdmawatch {

// The Unix socket for commands. It is made again if its file is deleted, as by a cleaner of /tmp or /run.
class ControlSocket {
 public:
  // `on_news` is told when the socket was lost, and whether it could be made again.
  ControlSocket(EventLoop& loop, std::string path, http::Handler handler,
                std::function<void(const std::string&)> on_news)
      : loop_(loop),
        path_(std::move(path)),
        handler_(std::move(handler)),
        on_news_(std::move(on_news)),
        timer_(loop, [this] { look(); }) {}

  Status listen();

 private:
  void look();

  EventLoop& loop_;
  std::string path_;
  http::Handler handler_;
  std::function<void(const std::string&)> on_news_;
  std::optional<http::Server> server_;
  Timer timer_;
};

}  // namespace rdmawatch
