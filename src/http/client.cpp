#include "rdmawatch/http/client.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "rdmawatch/base/io/unix_socket.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::http {

Result<Response> fetch(const std::string& socket_path, const Request& request, Duration patience) {
  const auto failure = [&] { return system_error(socket_path, errno == EAGAIN ? ETIMEDOUT : errno); };
  const auto connection = connect_unix_socket(socket_path, SocketKind::Stream, patience);
  if (!connection) return connection.error();

  // In HTTP/1.0 the answer is simply all that comes before the connection closes.
  const std::string sent =
      request.method + " " + format_target(request.path, request.query) + " HTTP/1.0\r\n\r\n";
  if (send(connection->get(), sent.data(), sent.size(), MSG_NOSIGNAL) != std::ssize(sent)) return failure();
  constexpr std::size_t largest_answer = std::size_t{256} << 20U;
  std::string received;
  std::array<char, 65536> buffer;
  while (const ssize_t size = recv(connection->get(), buffer.data(), buffer.size(), 0)) {
    if (size < 0 && errno == EINTR) continue;
    if (size < 0) return failure();
    received.append(buffer.data(), size);
    if (received.size() > largest_answer) return system_error(socket_path, EMSGSIZE);
  }
  const auto body = received.find("\r\n\r\n");
  const auto status = received.starts_with("HTTP/1.") && body != std::string::npos
                          ? parse_unsigned(received.substr(9, 3))
                          : std::nullopt;
  if (!status) return Error{socket_path + ": the answer is not HTTP", EPROTO};
  return Response{static_cast<StatusCode>(*status), received.substr(body + 4)};
}

}  // namespace rdmawatch::http
