#pragma once

#include <string>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/http/message.hpp"

namespace rdmawatch::http {

// One request to our own server on a Unix socket. It blocks, for at most `patience` at a time.
Result<Response> fetch(const std::string& socket_path, const Request& request, Duration patience);

}  // namespace rdmawatch::http
