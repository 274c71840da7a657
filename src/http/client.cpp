#include "rdmawatch/http/client.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cerrno>

#include "rdmawatch/base/io/unix_socket.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::http {
namespace {

// A socket that blocks, with or without TLS.
class Line {
 public:
  Line(FileDescriptor socket, std::string name) : socket_(std::move(socket)), name_(std::move(name)) {}

  Status secure(const TlsContext& context, const std::string& host) {
    ERR_clear_error();
    tls_.reset(SSL_new(context.get()));
    if (!tls_) return tls_failure("TLS");
    SSL_set_fd(tls_.get(), socket_.get());
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls_.get()), host.c_str()) != 1) {
      SSL_set1_host(tls_.get(), host.c_str());
      SSL_set_tlsext_host_name(tls_.get(), host.c_str());
    }
    if (SSL_connect(tls_.get()) == 1) return Done{};
    if (const long verdict = SSL_get_verify_result(tls_.get()); verdict != X509_V_OK)
      return Error{fmt::format("{}: its certificate is not trusted: {}", name_,
                               X509_verify_cert_error_string(verdict))};
    return failure();
  }

  Result<Response> exchange(std::string_view request) {
    while (!request.empty()) {
      const ssize_t sent = tls_ ? SSL_write(tls_.get(), request.data(), static_cast<int>(request.size()))
                                : send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL);
      if (sent <= 0) return failure();
      request.remove_prefix(sent);
    }
    return receive();
  }

 private:
  Error failure() const {
    return tls_ && ERR_peek_error() != 0 ? tls_failure(name_ + ": TLS")
                                         : system_error(name_, errno == EAGAIN ? ETIMEDOUT
                                                               : errno == 0    ? ECONNRESET
                                                                               : errno);
  }

  Result<Response> receive() {
    namespace beast = boost::beast::http;
    constexpr std::size_t largest_answer = std::size_t{256} << 20U;
    constexpr std::uint32_t largest_head = 65536;
    beast::response_parser<beast::string_body> parser;
    parser.body_limit(largest_answer);
    parser.header_limit(largest_head);
    std::string unparsed;
    std::array<char, 65536> buffer;
    boost::system::error_code flaw;
    while (!parser.is_done() && !flaw) {
      errno = 0;
      const ssize_t size = tls_ ? SSL_read(tls_.get(), buffer.data(), buffer.size())
                                : recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (size < 0 && errno == EINTR) continue;
      if (size < 0 || (size == 0 && !parser.got_some())) return failure();
      if (size == 0) parser.put_eof(flaw);
      unparsed.append(buffer.data(), size);
      while (!unparsed.empty() && !flaw && !parser.is_done())
        unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), flaw));
      if (flaw == beast::error::need_more && unparsed.size() <= largest_head) flaw = {};
    }
    if (flaw == beast::error::body_limit)
      return Error{name_ + ": the answer is longer than 256 MB", EMSGSIZE};
    if (flaw)
      return Error{name_ + (flaw == beast::error::partial_message ? ": the answer was cut short"
                                                                  : ": the answer is not HTTP"),
                   EPROTO};
    Response response{static_cast<StatusCode>(parser.get().result_int()), std::move(parser.get().body())};
    for (const auto& field : parser.get())
      response.headers[lowercase(std::string(field.name_string()))] = std::string(field.value());
    return response;
  }

  FileDescriptor socket_;
  std::string name_;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls_{nullptr, SSL_free};
};

Result<FileDescriptor> connect_to(const Url& url, Duration patience) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(url.host.c_str(), url.port.c_str(), &wanted, &found); failure != 0)
    return Error{fmt::format("cannot resolve '{}': {}", url.host, gai_strerror(failure))};
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> addresses(found, freeaddrinfo);
  Result<FileDescriptor> connection = Error{};
  for (const addrinfo* address = found; address != nullptr && !connection; address = address->ai_next)
    connection =
        connect_socket(*address->ai_addr, address->ai_addrlen, SocketKind::Stream, patience, url.authority());
  return connection;
}

}  // namespace

Result<Response> fetch(const std::string& socket_path, const Request& request, Duration patience) {
  auto connection = connect_unix_socket(socket_path, SocketKind::Stream, patience);
  if (!connection) return connection.error();
  return Line(std::move(*connection), socket_path)
      .exchange(request.method + " " + format_target(request.path, request.query) + " HTTP/1.0\r\n\r\n");
}

Result<Response> post_form(const Url& url, const std::string& path, const Query& form, const Headers& headers,
                           const TlsContext& tls, Duration patience) {
  auto connection = connect_to(url, patience);
  if (!connection) return connection.error();
  Line line(std::move(*connection), url.authority());
  if (const Status secured = url.secure ? line.secure(tls, url.host) : Done{}; !secured)
    return secured.error();
  const std::string body = format_target("", form).substr(form.empty() ? 0 : 1);
  std::string head = fmt::format(
      "POST {}{} HTTP/1.1\r\nConnection: close\r\nContent-Type: "
      "application/x-www-form-urlencoded\r\nContent-Length: {}\r\n",
      url.path, path, body.size());
  bool has_host = false;
  for (const auto& [name, value] : headers) {
    if (printable(name + value) != name + value || name.find_first_of(": ") != std::string::npos)
      return Error{
          fmt::format("the header '{}' has a character that HTTP does not allow there", printable(name)),
          EINVAL};
    has_host |= lowercase(name) == "host";
    head += fmt::format("{}: {}\r\n", name, value);
  }
  return line.exchange(head + (has_host ? "" : "Host: " + url.authority() + "\r\n") + "\r\n" + body);
}

std::string basic_authorization(const std::string& user, const std::string& password) {
  const std::string login = user + ":" + password;
  std::string encoded(4 * (login.size() / 3 + 1) + 1, 0);
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                 reinterpret_cast<const unsigned char*>(login.data()),
                                 static_cast<int>(login.size())));
  return "Basic " + encoded;
}

}  // namespace rdmawatch::http
