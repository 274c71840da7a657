#pragma once

// Boost 1.74 forgets this header.
#include <utility>

#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>

#include "listener.hpp"
#include "stream.hpp"

namespace rdmawatch::http {

namespace beast = boost::beast::http;

// Reads one client's requests and writes the answers. Only server.cpp includes this, since Beast is slow to
// compile.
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
  const Document* answer() const { return document_.get(); }
  bool is_open() const { return socket_.is_open(); }

  void close() {
    if (!socket_.is_open()) return;
    listener_->connections.erase(place_);
    if (--listener_->connections_by_client[client_] == 0) listener_->connections_by_client.erase(client_);
    error_code ignored;
    static_cast<void>(socket_.close(ignored));
  }

 private:
  using Completion = std::function<void(error_code, std::size_t)>;

  static std::string_view view(boost::beast::string_view text) { return {text.data(), text.size()}; }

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
        .local_user = local_user(),
        .accepts_gzip = accepts_gzip(view(message[beast::field::accept_encoding]))};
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
    listener_->limit_held_answers(*document_);
    more_ = std::move(response.more);
    const bool packed =
        !more_ && accepts_gzip(view(request[beast::field::accept_encoding])) && !document_->gzipped().empty();
    if (packed) response_.set(beast::field::content_encoding, "gzip");
    const std::string& body = packed ? document_->gzipped() : document_->text();
    if (!more_) {
      response_.content_length(body.size());
    } else if (response_.version() > 10) {
      response_.chunked(true);
    } else {
      response_.keep_alive(false);
    }
    serializer_.emplace(response_);
    if (request.method() == beast::verb::head)
      return beast::async_write_header(*stream_, *serializer_, then(&Connection::on_written));
    send(body);
  }

  void send(const std::string& part) {
    // Beast only reads from it.
    response_.body() = {part.empty() ? nullptr : const_cast<char*>(part.data()), part.size(),
                        static_cast<bool>(more_)};
    beast::async_write(*stream_, *serializer_, then(&Connection::on_part_written));
  }

  void on_part_written(error_code failure) {
    if (failure != beast::error::need_buffer) return on_written(failure);
    const NextPart next = more_;
    next([self = shared_from_this()](Result<std::string> part) {
      if (!part || !self->is_open()) return self->close();
      if (part->empty()) self->more_ = nullptr;
      self->document_ = std::make_shared<Document>(std::move(*part));
      self->send(self->document_->text());
    });
  }

  void on_written(error_code failure) {
    if (failure) return;
    document_.reset();
    more_ = nullptr;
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
  NextPart more_;
  beast::response<beast::buffer_body> response_;
  std::optional<beast::response_serializer<beast::buffer_body>> serializer_;
  std::string client_ = find_client();
  bool understood_ = false;
};

}  // namespace rdmawatch::http
