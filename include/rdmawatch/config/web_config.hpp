#pragma once

#include <map>
#include <optional>
#include <string>

#include "rdmawatch/http/tls.hpp"

namespace rdmawatch {

// The web config file of Prometheus's exporter-toolkit.
struct WebConfig {
  std::optional<http::TlsSettings> tls;
  std::map<std::string, std::string> users;  // to their bcrypt hashes
  std::map<std::string, std::string> headers;
};

// Paths in it are relative to its folder. Errors read "FILE:LINE: cause".
Result<WebConfig> load_web_config(const std::string& path);

}  // namespace rdmawatch
