#pragma once

#include <cstdint>
#include <string>

#include "rdmawatch/base/result.hpp"

namespace rdmawatch {

struct ListenAddress {
  std::string host;  // empty: every interface
  std::uint16_t port = 0;
};

// ":19879", "127.0.0.1:19879", "[::1]:19879" or "localhost:19879".
Result<ListenAddress> parse_listen_address(std::string_view text);

}  // namespace rdmawatch
