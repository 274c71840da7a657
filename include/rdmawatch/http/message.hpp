#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rdmawatch/base/listen_address.hpp"
#include "rdmawatch/base/result.hpp"

namespace rdmawatch::http {

enum class StatusCode : unsigned {
  Ok = 200,
  BadRequest = 400,
  Unauthorized = 401,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  Conflict = 409,
  PayloadTooLarge = 413,
  TooManyRequests = 429,
  HeadersTooLarge = 431,

  Unavailable = 503,
};

using Query = std::map<std::string, std::string>;

struct Request {
  std::string method;  // HEAD arrives as GET
  std::string path;
  Query query;
  std::string authorization;
  std::string client;               // its IP address; empty on the Unix socket
  std::optional<uid_t> local_user;  // set only on the Unix socket
  bool accepts_gzip = false;
};

// A body that many responses can share. It is compressed at most once.
class Document {
 public:
  explicit Document(std::string text) : text_(std::move(text)) {}
  const std::string& text() const { return text_; }
  // Empty if that failed.
  const std::string& gzipped() const;

 private:
  std::string text_;
  mutable std::optional<std::string> gzipped_;
};

// Hands over the next part of a body, now or later. An empty part ends the body, and an error the connection.
using NextPart = std::function<void(const std::function<void(Result<std::string>)>& take)>;

struct Response {
  StatusCode status = StatusCode::Ok;
  std::string body;
  std::string content_type = "text/plain; charset=utf-8";
  std::map<std::string, std::string> headers{};
  std::shared_ptr<const Document> document{};  // sent in place of `body`
  NextPart more{};  // what follows `body`; each part is asked for once the one before has been sent
};

// Splits "/path?key=value" into `request`, decoding the values.
void parse_target(std::string_view target, Request& request);
std::string format_target(const std::string& path, const Query& query);

bool accepts_gzip(std::string_view accept_encoding);
// For a response whose parts come at once, as they do without an event loop.
Response whole(Response response);

}  // namespace rdmawatch::http
