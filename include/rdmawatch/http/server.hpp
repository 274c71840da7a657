#pragma once

#include <functional>
#include <memory>
#include <string>

#include "rdmawatch/http/message.hpp"
#include "rdmawatch/http/tls.hpp"

namespace boost::asio {
class io_context;
}

namespace rdmawatch::http {

using Respond = std::function<void(Response)>;
// Calls `respond` once, now or later, on the event loop's thread.
using Handler = std::function<void(const Request&, const Respond& respond)>;

// Asked when new connections come; null means plain HTTP.
using TlsSource = std::function<TlsContext()>;

// One listening socket and its connections. Destroying it closes them all.
class Server {
 public:
  static Result<Server> on_tcp(boost::asio::io_context& loop, const ListenAddress& address, Handler handler,
                               TlsSource tls = {});
  // Anyone may connect; the handler is told who did.
  static Result<Server> on_unix_socket(boost::asio::io_context& loop, const std::string& path,
                                       Handler handler);

  Server(Server&&) noexcept = default;

  ~Server();

  // With the real port, if port 0 was asked for.
  const std::string& address() const { return address_; }

  // For a Unix socket: false once its file was deleted or replaced.
  bool owns_path() const;

  class Listener;

 private:
  Server(std::shared_ptr<Listener> listener, std::string address)
      : listener_(std::move(listener)), address_(std::move(address)) {}

  std::shared_ptr<Listener> listener_;
  std::string address_;
};

}  // namespace rdmawatch::http
