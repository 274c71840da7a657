#include "api.hpp"

namespace rdmawatch::api {

std::optional<std::string> Call::text(const std::string& key) const {
  const auto found = query_.find(key);
  return found == query_.end() ? std::nullopt : std::optional(found->second);
}

std::string Call::required(const std::string& key) const {
  if (const auto value = text(key)) return *value;
  throw Refused("the parameter '" + key + "' is missing");
}

Duration Call::duration(const std::string& key, Duration otherwise, Duration shortest,
                        Duration longest) const {
  const auto written = text(key);
  if (!written) return otherwise;
  const Duration value = accept(parse_duration(*written));
  if (value < shortest || value > longest)
    throw Refused(key + " must be between " + format_duration(shortest) + " and " + format_duration(longest));
  return value;
}

Selector Call::selector() const {
  const auto port = text("port");
  return port ? accept(parse_selector(*port)) : Selector{};
}

void Call::answer(Json json) const {
  json["simulated"] = simulated_;
  respond_({http::StatusCode::Ok, to_text(json), "application/json"});
}

void Call::fail(const Error& error) const {
  using enum http::StatusCode;
  const http::StatusCode status = error.code == EINVAL   ? BadRequest
                                  : error.code == ENOENT ? NotFound
                                  : error.code == EPERM  ? Forbidden
                                  : error.code == EEXIST ? Conflict
                                                         : Unavailable;
  respond_({status, to_text({{"error", error.message}}), "application/json"});
}

}  // namespace rdmawatch::api
