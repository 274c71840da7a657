#pragma once

#include <string>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/time.hpp"

struct sockaddr;

namespace rdmawatch {

enum class SocketKind { Stream, Datagram };

// A path that begins with a zero byte names an abstract socket. No call on the result waits past `patience`.
Result<FileDescriptor> connect_unix_socket(const std::string& path, SocketKind kind, Duration patience);

// The same for any family. Errors begin with `name`.
Result<FileDescriptor> connect_socket(const sockaddr& address, unsigned length, SocketKind kind,
                                      Duration patience, const std::string& name);

}  // namespace rdmawatch
