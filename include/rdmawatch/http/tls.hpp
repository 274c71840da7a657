#pragma once

#include <memory>
#include <string>

#include "rdmawatch/base/result.hpp"

struct ssl_ctx_st;

namespace rdmawatch::http {

enum class TlsVersion { V12, V13 };
enum class ClientCertificates { NotAsked, VerifiedIfGiven, Required };

struct TlsSettings {
  std::string certificate_file;
  std::string key_file;
  std::string client_ca_file;
  ClientCertificates clients = ClientCertificates::NotAsked;
  TlsVersion oldest = TlsVersion::V12;
  TlsVersion newest = TlsVersion::V13;
};

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// Reads the files; an error names the one at fault.
Result<TlsContext> make_tls_context(const TlsSettings& settings);

// Without a CA file, the system's are trusted. The certificate and key may be empty too.
Result<TlsContext> make_client_tls_context(const std::string& ca_file, const std::string& certificate_file,
                                           const std::string& key_file);

// With OpenSSL's reason.
Error tls_failure(const std::string& what);

}  // namespace rdmawatch::http
