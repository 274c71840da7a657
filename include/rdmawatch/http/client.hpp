#pragma once

#include <string>

#include "rdmawatch/base/time.hpp"
#include "rdmawatch/http/message.hpp"
#include "rdmawatch/http/tls.hpp"

namespace rdmawatch::http {

// Each sends one request on a connection of its own. It blocks, for at most `patience` at a time.

// To our own server on a Unix socket.
Result<Response> fetch(const std::string& socket_path, const Request& request, Duration patience);

struct Url {
  bool secure = false;
  std::string host;
  std::string port;
  std::string path;  // without a final slash

  // The host, and the port unless it is the usual one.
  std::string authority() const;
};
// A login in it is refused, since errors and process lists would show it.
Result<Url> parse_url(std::string_view text);

using Headers = std::map<std::string, std::string>;
std::string basic_authorization(const std::string& user, const std::string& password);

// Posts a form to a path below the URL. `tls` is needed if that is secure. The response's header names are in
// lower case.
Result<Response> post_form(const Url& url, const std::string& path, const Query& form, const Headers& headers,
                           const TlsContext& tls, Duration patience);

}  // namespace rdmawatch::http
