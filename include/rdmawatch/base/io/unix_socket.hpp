#pragma once

#include <string>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/time.hpp"

namespace rdmawatch {

enum class SocketKind { Stream, Datagram };

// A path that begins with a zero byte names an abstract socket. No call on the result waits past `patience`.
Result<FileDescriptor> connect_unix_socket(const std::string& path, SocketKind kind, Duration patience);

}  // namespace rdmawatch
