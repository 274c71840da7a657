#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/http/message.hpp"

namespace boost::asio {
class io_context;
}

namespace rdmawatch::http {

using Respond = std::function<void(Response)>;
// Calls `respond` once, now or later, on the event loop's thread.
using Handler = std::function<void(const Request&, const Respond& respond)>;

struct Limits {
  std::size_t connections = 128;  // a newcomer beyond this replaces the longest-idle one
  std::uint32_t header_bytes = 8 * 1024;
  std::size_t body_bytes = std::size_t{8} * 1024;
  Duration request = 10s;
  Duration response = 30s;
  Duration keep_alive = 2min;
};

// One listening socket and its connections. Destroying it closes them all.
class Server {
 public:
  static Result<Server> on_tcp(boost::asio::io_context& loop, const ListenAddress& address, Handler handler,
                               Limits limits = {});
  // Anyone may connect; the handler is told who did.
  static Result<Server> on_unix_socket(boost::asio::io_context& loop, const std::string& path,
                                       Handler handler);

  Server(Server&&) noexcept = default;
  Server& operator=(Server&&) noexcept = default;
  ~Server();

  // With the real port, if port 0 was asked for.
  const std::string& address() const { return address_; }

  class Listener;

 private:
  Server(std::shared_ptr<Listener> listener, std::string address)
      : listener_(std::move(listener)), address_(std::move(address)) {}

  std::shared_ptr<Listener> listener_;
  std::string address_;
};

}  // namespace rdmawatch::http
