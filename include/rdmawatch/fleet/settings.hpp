#pragma once

#include <map>
#include <optional>
#include <string>

#include "rdmawatch/base/time.hpp"

namespace rdmawatch::fleet {

struct Settings {
  std::optional<std::string> prometheus;  // its URL
  std::string node_label = "instance";
  std::map<std::string, std::string>
      labels;  // that every series must have, where clusters share a Prometheus
  std::optional<std::string> user;
  std::optional<std::string> password_file;
  std::optional<std::string> token_file;
  std::optional<std::string> ca_file;
  std::optional<std::string> cert_file;
  std::optional<std::string> key_file;
  std::map<std::string, std::string> headers;
  Duration timeout = 2min;  // for each query
};

inline bool is_label_name(const std::string& text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
             std::string::npos;
}

}  // namespace rdmawatch::fleet
