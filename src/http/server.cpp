#include "rdmawatch/http/server.hpp"

// Boost 1.74 forgets this header.
#include <utility>

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/post.hpp>
#include <filesystem>
#include <set>

#include "connection.hpp"

namespace rdmawatch::http {
namespace {

// Clients must leave descriptors for the program's own work.
std::size_t affordable(std::size_t connections) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<std::size_t>(descriptors.rlim_cur / 4, 1, connections);
}

std::array<std::int64_t, 2> identity_of(const std::string& path) {
  struct stat status{};
  stat(path.c_str(), &status);
  return {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino)};
}

}  // namespace

error_code Server::Listener::start(const Protocol::endpoint& endpoint) {
  try {
    acceptor_.open(endpoint.protocol());
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor_.set_option(asio::socket_base::reuse_address(true));
    if (endpoint.protocol().family() == AF_INET6) acceptor_.set_option(asio::ip::v6_only(false));
    if (endpoint.protocol().family() != AF_UNIX) acceptor_.set_option(asio::ip::tcp::no_delay(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    acceptor_.non_blocking(true);
  } catch (const boost::system::system_error& failure) {
    error_code ignored;
    static_cast<void>(acceptor_.close(ignored));
    return failure.code();
  }
  accept();
  return {};
}

void Server::Listener::accept() {
  acceptor_.async_accept([self = shared_from_this()](error_code failure, Protocol::socket socket) {
    if (!self->acceptor_.is_open()) return;
    const bool out_of_descriptors = failure.value() == EMFILE || failure.value() == ENFILE;
    const bool makes_room = out_of_descriptors && !self->connections.empty();
    if (makes_room) self->make_room();
    if (!failure) self->admit(std::move(socket));
    if (!failure || makes_room) return self->accept();
    self->pause_.expires_after(100ms);
    self->pause_.async_wait([self](error_code) { self->accept(); });
  });
}

// The address with the most connections gives up the one that has been idle longest.
void Server::Listener::make_room() {
  const std::size_t most = std::ranges::max_element(connections_by_client, {}, [](const auto& client) {
                             return client.second;
                           })->second;
  (*std::ranges::find(connections, most, [&](const Connection* connection) {
    return connections_by_client.at(connection->client());
  }))->close();
}

// Takes in all who are waiting before any is served, so that a newcomer does not queue behind a crowd. A
// handshake costs a signature, so under TLS only those that there is room for are served at all.
void Server::Listener::admit(Protocol::socket first) {
  const bool with_tls = tls && tls();
  const std::size_t most_taken = with_tls ? SOMAXCONN : limits.connections;
  Protocol::socket next = std::move(first);
  for (std::size_t taken = 1; next.is_open(); ++taken) {
    if (connections.size() >= limits.connections) make_room();
    std::erase_if(newcomers_, [](const auto& newcomer) { return !newcomer->is_open(); });
    newcomers_.push_back(std::make_shared<Connection>(
        std::exchange(next, Protocol::socket(acceptor_.get_executor())), shared_from_this()));
    error_code none_waiting;
    if (taken < most_taken) static_cast<void>(acceptor_.accept(next, none_waiting));
  }
  if (!with_tls) {
    for (const auto& newcomer : std::exchange(newcomers_, {})) newcomer->start(nullptr);
  } else if (!handshakes_posted_) {
    start_handshakes();
  }
}

// One in each turn of the loop, so that all else goes on: the newest of the address with the fewest
// connections.
void Server::Listener::start_handshakes() {
  std::erase_if(newcomers_, [](const auto& newcomer) { return !newcomer->is_open(); });
  handshakes_posted_ = !newcomers_.empty();
  if (!handshakes_posted_) return;
  const auto chosen = std::ranges::min_element(
      newcomers_.rbegin(), newcomers_.rend(), {},
      [&](const auto& newcomer) { return connections_by_client.at(newcomer->client()); });
  (*chosen)->start(tls());
  newcomers_.erase(std::prev(chosen.base()));
  // NOLINTNEXTLINE(misc-no-recursion): it runs later, from the loop
  asio::post(acceptor_.get_executor(), [self = shared_from_this()] { self->start_handshakes(); });
}

void Server::Listener::limit_held_answers(const Document& newest) {
  std::set<const Document*> kept{&newest};
  std::size_t bytes = 0;
  for (Connection* connection : std::vector(connections.rbegin(), connections.rend())) {
    const Document* answer = connection->answer();
    if (answer == nullptr || kept.contains(answer)) continue;
    bytes += answer->text().size();
    bytes <= limits.held_bytes ? static_cast<void>(kept.insert(answer)) : connection->close();
  }
}

bool Server::Listener::owns_path() const {
  return !socket_path.empty() && identity_of(socket_path) == socket_file;
}

bool Server::owns_path() const {
  return listener_->owns_path();
}

void Server::Listener::stop() {
  if (owns_path()) unlink(socket_path.c_str());
  error_code ignored;
  static_cast<void>(acceptor_.close(ignored));
  while (!connections.empty()) connections.front()->close();
  newcomers_.clear();
}

Server::~Server() {
  if (listener_) listener_->stop();
}

Result<Server> Server::on_tcp(asio::io_context& loop, const ListenAddress& address, Handler handler,
                              TlsSource tls) {
  using asio::ip::tcp;
  std::vector<tcp::endpoint> candidates;
  error_code failure;
  if (address.host.empty()) {
    candidates = {{tcp::v6(), address.port}, {tcp::v4(), address.port}};
  } else {
    for (const auto& found : tcp::resolver(loop).resolve(address.host, std::to_string(address.port),
                                                         tcp::resolver::numeric_service, failure)) {
      candidates.push_back(found.endpoint());
    }
    std::ranges::stable_partition(candidates,
                                  [](const tcp::endpoint& endpoint) { return endpoint.address().is_v4(); });
  }
  const auto listener =
      std::make_shared<Listener>(loop, std::move(handler), Limits{.connections = affordable(128)});
  listener->tls = std::move(tls);
  for (tcp::endpoint endpoint : candidates) {
    failure = listener->start(endpoint);
    if (failure == asio::error::address_in_use) break;
    if (failure) continue;
    endpoint = as_tcp(listener->endpoint());
    const std::string host = endpoint.address().to_string();
    return Server(listener, fmt::format("{}:{}", endpoint.address().is_v6() ? "[" + host + "]" : host,
                                        endpoint.port()));
  }
  return Error{fmt::format("cannot listen on {}:{}: {}", address.host, address.port, failure.message()),
               failure.value()};
}

Result<Server> Server::on_unix_socket(asio::io_context& loop, const std::string& path, Handler handler) {
  const std::string what = "cannot listen on " + path;
  if (path.size() >= sizeof(sockaddr_un::sun_path)) return system_error(what, ENAMETOOLONG);
  const asio::local::stream_protocol::endpoint endpoint(path);
  std::error_code left_to_bind;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), left_to_bind);
  if (std::filesystem::is_socket(path, left_to_bind)) {
    // A socket that refuses us was left behind by a crash.
    error_code refused;
    static_cast<void>(Protocol::socket(loop).connect(endpoint, refused));
    if (refused == asio::error::connection_refused) unlink(path.c_str());
  }
  const auto listener =
      std::make_shared<Listener>(loop, std::move(handler), Limits{.connections = affordable(32)});
  if (const error_code failure = listener->start(endpoint)) return system_error(what, failure.value());
  listener->socket_path = path;
  listener->socket_file = identity_of(path);
  chmod(path.c_str(), 0666);
  return Server(listener, path);
}

}  // namespace rdmawatch::http
