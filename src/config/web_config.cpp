#include "rdmawatch/config/web_config.hpp"

#include <algorithm>
#include <filesystem>

#include "field.hpp"
#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch {
namespace {

constexpr std::size_t largest_file = std::size_t{256} * 1024;

// A security setting that is quietly ignored is worse than none.
void refuse(const Field& field) {
  field.fail("rdmawatch does not support this key");
}

http::TlsSettings read_tls(const Field& field, const std::filesystem::path& folder) {
  http::TlsSettings tls;
  const auto version = [](const Field& value) {
    return static_cast<http::TlsVersion>(value.choice({"TLS12", "TLS13"}));
  };
  field.read_keys({
      {"cert_file", [&](const Field& value) { tls.certificate_file = folder / value.text(); }},
      {"key_file", [&](const Field& value) { tls.key_file = folder / value.text(); }},
      {"client_ca_file", [&](const Field& value) { tls.client_ca_file = folder / value.text(); }},
      {"client_auth_type",
       [&](const Field& value) {
         tls.clients = static_cast<http::ClientCertificates>(
             value.choice({"NoClientCert", "VerifyClientCertIfGiven", "RequireAndVerifyClientCert"}));
       }},
      {"min_version", [&](const Field& value) { tls.oldest = version(value); }},
      {"max_version", [&](const Field& value) { tls.newest = version(value); }},
      {"cert", refuse},
      {"key", refuse},
      {"client_ca", refuse},
      {"client_allowed_sans", refuse},
      {"cipher_suites", refuse},
      {"curve_preferences", refuse},
      {"prefer_server_cipher_suites", refuse},
  });
  if (tls.certificate_file.empty() || tls.key_file.empty())
    field.fail("it needs both 'cert_file' and 'key_file'");
  if (tls.client_ca_file.empty() != (tls.clients == http::ClientCertificates::NotAsked))
    field.fail("'client_ca_file' and a 'client_auth_type' that verifies go together");
  if (tls.oldest > tls.newest) field.fail("'min_version' is above 'max_version'");
  return tls;
}

void read_headers(const Field& field, WebConfig& config) {
  const auto header = [&](const char* name, const std::vector<std::string_view>& choices = {}) {
    return Field::Key{name, [&config, name, choices](const Field& value) {
                        // A browser ignores a value that it does not know.
                        if (!choices.empty()) value.choice(choices);
                        config.headers[name] = printable(value.text());
                      }};
  };
  field.read_keys({header("Content-Security-Policy"), header("X-Frame-Options", {"deny", "sameorigin"}),
                   header("X-Content-Type-Options", {"nosniff"}), header("X-XSS-Protection"),
                   header("Strict-Transport-Security")});
}

std::string read_hash(const Field& field) {
  std::string hash = field.text();
  // "$2y$10$" and 53 characters. The value is never repeated, as it may be a password put there by mistake.
  if (!glob_matches("$2[aby]$[0-9][0-9]$*", hash) || hash.size() != 60)
    field.fail("this is not a bcrypt hash; make one with 'htpasswd -nBC 10 NAME'");
  if (const auto cost = parse_unsigned(hash.substr(4, 2)); cost < 4U || cost > 15U)
    field.fail("the bcrypt cost must be between 4 and 15");
  return hash;
}

}  // namespace

Result<WebConfig> load_web_config(const std::string& path) {
  const auto text = read_file(path, largest_file);
  if (!text) return text.error();
  WebConfig config;
  const auto no_http2 = [](const Field& value) {
    if (value.boolean()) value.fail("rdmawatch does not support HTTP/2");
  };
  const auto parsed = Field::parse(*text, path, [&](const Field& root) {
    root.read_keys({
        {"tls_server_config",
         [&](const Field& value) {
           if (!value.is_null()) config.tls = read_tls(value, std::filesystem::path(path).parent_path());
         }},
        {"http_server_config",
         [&](const Field& server) {
           server.read_keys(
               {{"http2", no_http2}, {"headers", [&](const Field& value) { read_headers(value, config); }}});
         }},
        {"basic_auth_users",
         [&](const Field& users) {
           users.read_entries(
               [&](const Field& name, const Field& hash) { config.users[name.text()] = read_hash(hash); });
         }},
        {"rate_limit", refuse},
    });
  });
  if (!parsed) return parsed.error();
  return config;
}

}  // namespace rdmawatch
