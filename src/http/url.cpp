#include <fmt/format.h>

#include <cerrno>

#include "rdmawatch/base/text.hpp"
#include "rdmawatch/http/client.hpp"

namespace rdmawatch::http {

std::string Url::authority() const {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") +
         (port == (secure ? "443" : "80") ? "" : ":" + port);
}

Result<Url> parse_url(std::string_view text) {
  std::string_view rest = trim(text);
  if (rest.find('@') != std::string_view::npos)
    return Error{"a URL may not hold a login; give a user name and a password file instead", EINVAL};
  const Error malformed{
      fmt::format("'{}' is not a URL such as http://prometheus:9090", printable(rest.substr(0, 200))),
      EINVAL};
  Url url;
  if (const auto mark = rest.find("://"); mark != std::string_view::npos) {
    const std::string scheme = lowercase(rest.substr(0, mark));
    if (scheme != "http" && scheme != "https") return malformed;
    url.secure = scheme == "https";
    rest.remove_prefix(mark + 3);
  }
  if (printable(rest) != rest || rest.find_first_of(" ?#") != std::string_view::npos) return malformed;
  const std::string_view authority = rest.substr(0, rest.find('/'));
  url.path = rest.substr(authority.size());
  url.path.erase(url.path.find_last_not_of('/') + 1);
  const auto colon = authority.ends_with(']') ? std::string_view::npos : authority.rfind(':');
  url.host = authority.substr(0, colon);
  url.port = colon != std::string_view::npos ? authority.substr(colon + 1) : url.secure ? "443" : "80";
  if (url.host.starts_with('[') && url.host.ends_with(']'))
    url.host = url.host.substr(1, url.host.size() - 2);
  if (const auto port = parse_unsigned(url.port);
      url.host.empty() || !port || *port == 0 || *port > UINT16_MAX)
    return malformed;
  return url;
}

}  // namespace rdmawatch::http
