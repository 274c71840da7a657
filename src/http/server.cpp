#include "rdmawatch/http/server.hpp"

// Boost 1.74 forgets this header.
#include <utility>

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <boost/asio/generic/stream_protocol.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include <filesystem>
#include <list>
#include <map>

#include "rdmawatch/base/time.hpp"
#include "stream.hpp"

namespace rdmawatch::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast::http;
using boost::system::error_code;
using Protocol = asio::generic::stream_protocol;
using Completion = std::function<void(error_code, std::size_t)>;

// Clients must leave descriptors for the program's own work.
std::size_t affordable(std::size_t connections) {
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::clamp<std::size_t>(descriptors.rlim_cur / 4, 1, connections);
}

asio::ip::tcp::endpoint as_tcp(const Protocol::endpoint& endpoint) {
  asio::ip::tcp::endpoint tcp;
  std::memcpy(tcp.data(), endpoint.data(), std::min(endpoint.size(), tcp.capacity()));
  return tcp;
}

std::string_view view(boost::beast::string_view text) {
  return {text.data(), text.size()};
}

}  // namespace

struct Limits {
  std::size_t connections = 128;  // a newcomer beyond this replaces one
  std::uint32_t header_bytes = 8 * 1024;
  std::size_t body_bytes = std::size_t{8} * 1024;
  Duration request = 10s;
  Duration response = 30s;
  Duration keep_alive = 2min;
};

class Connection;

class Server::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(asio::io_context& loop, Handler on_request, Limits server_limits)
      : handler(std::move(on_request)), limits(server_limits), acceptor_(loop), pause_(loop) {}

  error_code start(const Protocol::endpoint& endpoint);
  void stop();
  Protocol::endpoint endpoint() const { return acceptor_.local_endpoint(); }

  const Handler handler;
  const Limits limits;
  TlsSource tls;
  std::string socket_path;             // set for a Unix socket
  std::list<Connection*> connections;  // longest idle first
  std::map<std::string, std::size_t> connections_by_client;

 private:
  void accept();
  void admit(Protocol::socket first);
  void make_room();

  asio::basic_socket_acceptor<Protocol> acceptor_;
  asio::steady_timer pause_;
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Protocol::socket socket, std::shared_ptr<Server::Listener> listener)
      : socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        listener_(std::move(listener)),
        place_(listener_->connections.insert(listener_->connections.end(), this)) {
    ++listener_->connections_by_client[client_];
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() { close(); }

  // The handshake and the first request share one deadline.
  void start(const TlsContext& tls) {
    set_deadline(listener_->limits.request);
    stream_.emplace(socket_, tls).async_handshake([next = then(&Connection::read)](error_code failure) {
      next(failure, 0);
    });
  }

  const std::string& client() const { return client_; }
  bool is_open() const { return socket_.is_open(); }

  void close() {
    if (!socket_.is_open()) return;
    listener_->connections.erase(place_);
    if (--listener_->connections_by_client[client_] == 0) listener_->connections_by_client.erase(client_);
    error_code ignored;
    static_cast<void>(socket_.close(ignored));
  }

 private:
  // One handler type for all operations keeps Beast's templates from multiplying.
  Completion then(void (Connection::*step)(error_code)) {
    return [self = shared_from_this(), step](error_code failure, std::size_t) {
      if (self->socket_.is_open()) (*self.*step)(failure);
    };
  }

  void set_deadline(Duration patience) {
    deadline_.expires_after(patience);
    deadline_.async_wait([weak = weak_from_this()](error_code cancelled) {
      if (const auto self = weak.lock(); self && !cancelled) self->close();
    });
  }

  std::string find_client() const {
    if (!listener_->socket_path.empty()) return {};
    error_code hung_up;
    return as_tcp(socket_.remote_endpoint(hung_up)).address().to_string();
  }

  std::optional<uid_t> local_user() {
    ucred peer{};
    socklen_t size = sizeof(peer);
    if (listener_->socket_path.empty() ||
        getsockopt(socket_.native_handle(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
      return std::nullopt;
    return peer.uid;
  }

  void read(error_code failure) {
    if (failure) return;
    parser_.emplace();
    parser_->header_limit(listener_->limits.header_bytes);
    parser_->body_limit(listener_->limits.body_bytes);
    beast::async_read(*stream_, buffer_, *parser_, then(&Connection::on_request));
  }

  void on_request(error_code failure) {
    if (failure == beast::error::header_limit || failure == beast::error::buffer_overflow) {
      return write({StatusCode::HeadersTooLarge, "The request's headers are too large.\n"});
    }
    if (failure == beast::error::body_limit)
      return write({StatusCode::PayloadTooLarge, "The request's body is too large.\n"});
    if (failure == beast::error::end_of_stream || failure == beast::error::partial_message) return;
    if (failure && failure.category() != make_error_code(beast::error::bad_method).category()) return;
    if (failure) return write({StatusCode::BadRequest, "That is not an HTTP request.\n"});

    auto& connections = listener_->connections;
    connections.splice(connections.end(), connections, place_);
    set_deadline(listener_->limits.response);
    const auto& message = parser_->get();
    Request request{
        .method = message.method() == beast::verb::head ? "GET" : std::string(view(message.method_string())),
        .authorization = std::string(view(message[beast::field::authorization])),
        .client = client_,
        .local_user = local_user()};
    parse_target(view(message.target()), request);
    understood_ = true;
    listener_->handler(request,
                       [self = shared_from_this()](Response response) { self->write(std::move(response)); });
  }

  void write(Response response) {
    if (!socket_.is_open()) return;
    const auto& request = parser_->get();
    const bool understood = std::exchange(understood_, false);
    response_ = {static_cast<beast::status>(response.status), understood ? request.version() : 11};
    response_.keep_alive(understood && request.keep_alive());
    response_.set(beast::field::content_type, response.content_type);
    response_.set(beast::field::vary, "Accept-Encoding");
    response_.set("X-Content-Type-Options", "nosniff");
    for (const auto& [name, value] : response.headers) response_.set(name, value);
    if (response.status == StatusCode::MethodNotAllowed) response_.set(beast::field::allow, "GET, HEAD");
    document_ = response.document ? std::move(response.document)
                                  : std::make_shared<Document>(std::move(response.body));
    const bool packed =
        accepts_gzip(view(request[beast::field::accept_encoding])) && !document_->gzipped().empty();
    if (packed) response_.set(beast::field::content_encoding, "gzip");
    const std::string& body = packed ? document_->gzipped() : document_->text();
    response_.content_length(body.size());
    if (request.method() != beast::verb::head) response_.body() = {body.data(), body.size()};
    beast::async_write(*stream_, response_, then(&Connection::on_written));
  }

  void on_written(error_code failure) {
    if (failure) return;
    document_.reset();
    if (response_.keep_alive()) {
      set_deadline(listener_->limits.keep_alive);
      return read({});
    }
    static_cast<void>(socket_.shutdown(Protocol::socket::shutdown_send, failure));
    set_deadline(1s);
    drain({});
  }

  // Closing with unread input resets the connection, and the client would lose our answer.
  void drain(error_code failure) {
    buffer_.clear();
    if (!failure) socket_.async_read_some(buffer_.prepare(4096), then(&Connection::drain));
  }

  Protocol::socket socket_;
  asio::steady_timer deadline_;
  std::shared_ptr<Server::Listener> listener_;
  std::optional<Stream> stream_;
  std::list<Connection*>::iterator place_;
  boost::beast::flat_buffer buffer_{listener_->limits.header_bytes + listener_->limits.body_bytes};
  std::optional<beast::request_parser<beast::string_body>> parser_;
  std::shared_ptr<const Document> document_;
  beast::response<beast::span_body<const char>> response_;
  std::string client_ = find_client();
  bool understood_ = false;
};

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
  const TlsContext context = tls ? tls() : nullptr;
  const std::size_t most_taken = context ? SOMAXCONN : limits.connections;
  std::vector<std::shared_ptr<Connection>> newcomers;
  Protocol::socket next = std::move(first);
  for (std::size_t taken = 1; next.is_open(); ++taken) {
    if (connections.size() >= limits.connections) make_room();
    std::erase_if(newcomers, [](const auto& newcomer) { return !newcomer->is_open(); });
    newcomers.push_back(std::make_shared<Connection>(
        std::exchange(next, Protocol::socket(acceptor_.get_executor())), shared_from_this()));
    error_code none_waiting;
    if (taken < most_taken) static_cast<void>(acceptor_.accept(next, none_waiting));
  }
  for (const auto& newcomer : newcomers) newcomer->start(context);
}

void Server::Listener::stop() {
  error_code ignored;
  static_cast<void>(acceptor_.close(ignored));
  while (!connections.empty()) connections.front()->close();
  if (!socket_path.empty()) unlink(socket_path.c_str());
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
  chmod(path.c_str(), 0666);
  return Server(listener, path);
}

}  // namespace rdmawatch::http
