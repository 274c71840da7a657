#include "rdmawatch/fleet/client.hpp"

#include <fmt/format.h>

#include <cerrno>

#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"
#include "rdmawatch/base/version.hpp"
#include "rdmawatch/http/client.hpp"

namespace rdmawatch::fleet {
namespace {

Result<std::string> read_secret(const std::string& path) {
  constexpr std::size_t longest = 65536;
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  const auto text = read_file(path, longest);
  if (!text) return text.error();
  const std::string secret(
      trim(std::string_view(*text).substr(text->starts_with(byte_order_mark) ? byte_order_mark.size() : 0)));
  if (secret.empty() || printable(secret) != secret) return Error{path + ": it must hold one line of text"};
  return secret;
}

std::string seconds_of(WallTime time) {
  return fmt::format("{:.3f}", to_unix_seconds(time));
}

class HttpPrometheus final : public Prometheus {
 public:
  HttpPrometheus(http::Url url, http::Headers headers, http::TlsContext tls, Duration timeout)
      : url_(std::move(url)), headers_(std::move(headers)), tls_(std::move(tls)), timeout_(timeout) {}

  Answer query(const std::string& expression, WallTime at) override {
    return ask("/api/v1/query", {{"query", expression}, {"time", seconds_of(at)}});
  }

  // VictoriaMetrics would otherwise move the steps to suit its cache.
  Answer query_range(const std::string& expression, Period period, Duration step) override {
    return ask("/api/v1/query_range", {{"query", expression},
                                       {"start", seconds_of(period.since)},
                                       {"end", seconds_of(period.until)},
                                       {"step", fmt::format("{:.3f}", to_seconds(step))},
                                       {"nocache", "1"}});
  }

 private:
  Answer ask(const std::string& path, const http::Query& form) {
    auto response = http::post_form(url_, path, form, headers_, tls_, timeout_);
    if (!response) throw NoAnswer("cannot ask Prometheus: " + response.error().message);
    auto answer = parse_answer(response->body);
    const auto status = static_cast<unsigned>(response->status);
    if (answer && response->status == http::StatusCode::Ok) return std::move(*answer);
    const std::string where = url_.authority() + url_.path;
    if (response->status == http::StatusCode::Unauthorized || response->status == http::StatusCode::Forbidden)
      throw NoAnswer(fmt::format("{} {} (HTTP {}); check --user and --password-file, or --token-file", where,
                                 headers_.contains("Authorization") ? "refused the login" : "wants a login",
                                 status));
    if (response->headers.contains("location"))
      throw NoAnswer(fmt::format("{} points to {} (HTTP {}); correct the URL", where,
                                 printable(response->headers.at("location").substr(0, 200)), status));
    if (!answer && answer.error().code != EPROTO)
      throw NoAnswer(fmt::format("{} refused a query: {}", where, answer.error().message));
    throw NoAnswer(fmt::format(
        "{} does not answer as Prometheus does (HTTP {}: {}); check the URL, its scheme and its path", where,
        status, printable(trim(response->body).substr(0, 80))));
  }

  http::Url url_;
  http::Headers headers_;
  http::TlsContext tls_;
  Duration timeout_;
};

}  // namespace

Result<std::unique_ptr<Prometheus>> open_prometheus(const Settings& settings) {
  if (!settings.prometheus) return Error{"pass --prometheus URL, or set fleet.prometheus in the config"};
  auto url = http::parse_url(*settings.prometheus);
  if (!url) return url.error();
  if (settings.user.has_value() != settings.password_file.has_value())
    return Error{"a login needs both a user and a password file"};
  if (settings.user && settings.token_file) return Error{"give either a login or a token, not both"};
  if (settings.cert_file.has_value() != settings.key_file.has_value())
    return Error{"a client certificate needs both cert_file and key_file"};
  http::Headers headers = settings.headers;
  headers.try_emplace("User-Agent", "rdmawatch/" + std::string(version()));
  if (settings.user || settings.token_file) {
    const auto secret = read_secret(settings.user ? *settings.password_file : *settings.token_file);
    if (!secret) return secret.error();
    headers["Authorization"] = settings.user ? http::basic_authorization(*settings.user, *secret)
                               : secret->starts_with("Bearer ") ? *secret
                                                                : "Bearer " + *secret;
  }
  auto tls = url->secure ? http::make_client_tls_context(settings.ca_file.value_or(""),
                                                         settings.cert_file.value_or(""),
                                                         settings.key_file.value_or(""))
                         : http::TlsContext();
  if (!tls) return tls.error();
  return std::unique_ptr<Prometheus>(std::make_unique<HttpPrometheus>(std::move(*url), std::move(headers),
                                                                      std::move(*tls), settings.timeout));
}

}  // namespace rdmawatch::fleet
