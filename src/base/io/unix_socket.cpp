#include "rdmawatch/base/io/unix_socket.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>

namespace rdmawatch {

Result<FileDescriptor> connect_unix_socket(const std::string& path, SocketKind kind, Duration patience) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof(address.sun_path)) return system_error(path, ENAMETOOLONG);
  path.copy(address.sun_path, path.size());
  const auto length = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());

  return connect_socket(reinterpret_cast<const sockaddr&>(address), length, kind, patience, path);
}

Result<FileDescriptor> connect_socket(const sockaddr& address, unsigned length, SocketKind kind,
                                      Duration patience, const std::string& name) {
  FileDescriptor connection(
      socket(address.sa_family, (kind == SocketKind::Stream ? SOCK_STREAM : SOCK_DGRAM) | SOCK_CLOEXEC, 0));
  const timeval limit{patience / 1s, patience % 1s / 1us};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(connection.get(), SOL_SOCKET, option, &limit, sizeof(limit));
  if (connect(connection.get(), &address, length) != 0)
    return system_error(name, errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno);
  return connection;
}

}  // namespace rdmawatch
