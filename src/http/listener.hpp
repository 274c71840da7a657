#pragma once

// Boost 1.74 forgets this header.
#include <utility>

#include <array>
#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <cstdint>
#include <cstring>
#include <list>
#include <map>
#include <vector>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/http/server.hpp"

namespace rdmawatch::http {

namespace asio = boost::asio;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;

inline asio::ip::tcp::endpoint as_tcp(const Protocol::endpoint& endpoint) {
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), endpoint.data(), std::min(endpoint.size(), tcp.capacity()));
  return tcp;
}

struct Limits {
  std::size_t connections = 128;  // a newcomer beyond this replaces one
  std::uint32_t header_bytes = 8 * 1024;
  std::size_t body_bytes = std::size_t{8} * 1024;
  std::size_t held_bytes = std::size_t{96} << 20U;  // of answers that slow readers keep in memory
  Duration request = 10s;
  Duration response = 30s;
  Duration keep_alive = 2min;
};

class Connection;

// Decides who is let in and who must go.
class Server::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(asio::io_context& loop, Handler on_request, Limits server_limits)
      : handler(std::move(on_request)), limits(server_limits), acceptor_(loop), pause_(loop) {}

  error_code start(const Protocol::endpoint& endpoint);
  void stop();
  // Closes the slowest readers while the answers other than `newest` exceed the limit.
  void limit_held_answers(const Document& newest);
  // Whether the path still leads to this Unix socket.
  bool owns_path() const;
  Protocol::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  const Handler handler;
  const Limits limits;
  TlsSource tls;
  std::string socket_path;                    // set for a Unix socket
  std::array<std::int64_t, 2> socket_file{};  // its device and inode
  std::list<Connection*> connections;         // longest idle first
  std::map<std::string, std::size_t> connections_by_client;

 private:
  void accept();
  void admit(Protocol::socket first);
  void make_room();
  void start_handshakes();

  asio::basic_socket_acceptor<Protocol> acceptor_;
  asio::steady_timer pause_;
  std::vector<std::shared_ptr<Connection>> newcomers_;  // not started yet; oldest first
  bool handshakes_posted_ = false;
};

}  // namespace rdmawatch::http
