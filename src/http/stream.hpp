#pragma once

// Boost 1.74 forgets this header.
#include <utility>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <optional>

#include "rdmawatch/http/tls.hpp"

namespace rdmawatch::http {

// A socket with or without TLS, as one type, so that Beast is compiled once for both.
class Stream {
 public:
  using Socket = boost::asio::generic::stream_protocol::socket;
  using executor_type = Socket::executor_type;

  Stream(Socket& socket, const TlsContext& tls) : socket_(socket) {
    if (!tls) return;
    SSL_CTX_up_ref(tls.get());
    boost::asio::ssl::context borrowed(tls.get());
    tls_.emplace(socket, borrowed);
  }

  executor_type get_executor() { return socket_.get_executor(); }

  template <typename Handler>
  void async_handshake(Handler handler) {
    tls_ ? tls_->async_handshake(boost::asio::ssl::stream_base::server, std::move(handler))
         : handler(boost::system::error_code());
  }
  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler handler) {
    tls_ ? tls_->async_read_some(buffers, std::move(handler))
         : socket_.async_read_some(buffers, std::move(handler));
  }
  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler handler) {
    tls_ ? tls_->async_write_some(buffers, std::move(handler))
         : socket_.async_write_some(buffers, std::move(handler));
  }

 private:
  Socket& socket_;
  std::optional<boost::asio::ssl::stream<Socket&>> tls_;
};

}  // namespace rdmawatch::http
