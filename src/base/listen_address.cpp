#include "rdmawatch/base/listen_address.hpp"

#include <fmt/format.h>

#include "rdmawatch/base/text.hpp"

namespace rdmawatch {

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const auto colon = text.rfind(':');
  const auto port = colon == std::string_view::npos ? std::nullopt : parse_unsigned(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!port || *port > UINT16_MAX || (!bracketed && host.find(':') != std::string_view::npos)) {
    return Error{fmt::format(
        "'{}' is not an address to listen on; write :19879, 127.0.0.1:19879 or [::1]:19879", text)};
  }
  return ListenAddress{std::string(host), static_cast<std::uint16_t>(*port)};
}

}  // namespace rdmawatch
