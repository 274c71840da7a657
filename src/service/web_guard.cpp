#include "web_guard.hpp"

#include <crypt.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

// bcrypt takes some 65 ms on purpose. Logins that have passed once never wait behind these.
constexpr std::size_t most_checks_waiting = 8;
constexpr std::size_t most_checks_for_one_client = 4;
constexpr std::size_t most_logins_remembered = 1000;

struct Login {
  std::string user;
  std::string password;
};

std::optional<Login> parse_login(std::string_view authorization) {
  constexpr std::string_view scheme = "basic ";
  if (lowercase(authorization.substr(0, scheme.size())) != scheme) return std::nullopt;
  const std::string_view encoded = trim(authorization.substr(scheme.size()));
  // The decoder turns padding into zero bytes, and no login has any of its own.
  std::vector<unsigned char> bytes(encoded.size() + 1);
  if (EVP_DecodeBlock(bytes.data(), reinterpret_cast<const unsigned char*>(encoded.data()),
                      static_cast<int>(encoded.size())) < 0)
    return std::nullopt;
  const std::string decoded = reinterpret_cast<const char*>(bytes.data());
  const auto colon = decoded.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return Login{decoded.substr(0, colon), decoded.substr(colon + 1)};
}

std::string digest_of(const std::string& text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return {digest.begin(), digest.end()};
}

bool password_matches(const std::string& password, const std::string& hash) {
  const auto scratch = std::make_unique<crypt_data>();
  const char* computed = crypt_r(password.c_str(), hash.c_str(), scratch.get());
  return computed != nullptr && digest_of(computed) == digest_of(hash);
}

http::Response challenge() {
  return {.status = http::StatusCode::Unauthorized,
          .body = "A login is needed.\n",
          .headers = {{"WWW-Authenticate", "Basic realm=\"rdmawatch\""}}};
}

}  // namespace

WebGuard::Stamps WebGuard::stamp_files() const {
  Stamps stamps;
  stamps.reserve(files_.size());
  for (const std::string& file : files_) {
    struct stat status{};
    stat(file.c_str(), &status);
    stamps.push_back({status.st_ctim.tv_sec, status.st_ctim.tv_nsec, status.st_size,
                      static_cast<std::int64_t>(status.st_ino)});
  }
  return stamps;
}

Status WebGuard::load() {
  refused_change_ = true;
  // Stamps are taken before reading, so that a file which changes meanwhile is read again.
  if (files_.empty()) files_ = {path_};
  stamps_ = stamp_files();
  auto config = load_web_config(path_);
  if (!config) {
    // A certificate that is renewed must not wait for someone to mend the file.
    if (config_.tls) tls_ = http::make_tls_context(*config_.tls).value_or(tls_);
    return config.error();
  }
  // Neither a half-written file nor a slip of the editor may open the port to everyone.
  if (loaded_ && (config->tls.has_value() != config_.tls.has_value() ||
                  (config->users.empty() && !config_.users.empty()))) {
    return Error{path_ + ": turning TLS on or off, or logins off, needs a restart"};
  }
  if (const auto& tls = config->tls) {
    files_ = {path_, tls->certificate_file, tls->key_file, tls->client_ca_file};
    const auto own_stamp = stamps_.front();
    stamps_ = stamp_files();
    stamps_.front() = own_stamp;
    const auto context = http::make_tls_context(*tls);
    if (!context) return context.error();
    tls_ = *context;
  }
  config_ = std::move(*config);
  loaded_ = true;
  refused_change_ = false;
  return Done{};
}

void WebGuard::refresh() {
  if (stamp_files() == stamps_) return;
  const Status loaded = load();
  loaded ? log::info("web config reloaded")
         : log::error("the old web config stays: {}", loaded.error().message);
}

http::TlsContext WebGuard::tls() {
  refresh();
  return tls_;
}

void WebGuard::admit(const http::Request& request, const http::Respond& respond,
                     const http::Handler& handler) {
  refresh();
  const http::Respond with_headers = [respond, headers = config_.headers](http::Response response) {
    response.headers.insert(headers.begin(), headers.end());
    respond(std::move(response));
  };
  if (config_.users.empty()) return handler(request, with_headers);
  const auto login = parse_login(request.authorization);
  if (!login) return with_headers(challenge());

  // An unknown user costs a check too, so that timing does not tell which names exist.
  const auto user = config_.users.find(login->user);
  const bool known = user != config_.users.end();
  const std::string hash = (known ? user : config_.users.begin())->second;
  const std::string digest = digest_of(hash + login->user + ":" + login->password);
  if (known && accepted_.contains(digest)) return handler(request, with_headers);
  if (pending_.size() >= most_checks_waiting || pending_.count(request.client) >= most_checks_for_one_client)
    return with_headers({http::StatusCode::TooManyRequests, "Too many logins are being checked.\n"});

  const auto pending = pending_.insert(request.client);
  const auto matches = std::make_shared<bool>(false);
  checker_.run([matches, hash, password = login->password] { *matches = password_matches(password, hash); },
               [=, this] {
                 pending_.erase(pending);
                 if (!*matches || !known) return with_headers(challenge());
                 if (accepted_.size() >= most_logins_remembered) accepted_.clear();
                 accepted_.insert(digest);
                 handler(request, with_headers);
               });
}

}  // namespace rdmawatch
