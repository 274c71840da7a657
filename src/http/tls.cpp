#include "rdmawatch/http/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace rdmawatch::http {
namespace {

Status use_certificate(SSL_CTX* tls, const std::string& certificate_file, const std::string& key_file) {
  // An encrypted key must fail, not ask for its password on the terminal.
  SSL_CTX_set_default_passwd_cb(tls, [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(tls, certificate_file.c_str()) != 1)
    return tls_failure("the certificate " + certificate_file);
  if (SSL_CTX_use_PrivateKey_file(tls, key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls) != 1)
    return tls_failure("the key " + key_file);
  return Done{};
}

int protocol_of(TlsVersion version) {
  return version == TlsVersion::V13 ? TLS1_3_VERSION : TLS1_2_VERSION;
}

}  // namespace

Error tls_failure(const std::string& what) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_GET_LIB(code) == ERR_LIB_SYS) return system_error(what, ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return {what + ": " + (reason != nullptr ? reason : "OpenSSL gives no reason")};
}

Result<TlsContext> make_tls_context(const TlsSettings& settings) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const tls = context.get();
  if (tls == nullptr) return tls_failure("TLS");
  SSL_CTX_set_min_proto_version(tls, protocol_of(settings.oldest));
  SSL_CTX_set_max_proto_version(tls, protocol_of(settings.newest));
  // Without resumption, every connection is checked against the certificates of that moment.
  SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_num_tickets(tls, 0);
  SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
  if (const Status used = use_certificate(tls, settings.certificate_file, settings.key_file); !used)
    return used.error();
  if (settings.clients == ClientCertificates::NotAsked) return context;
  if (SSL_CTX_load_verify_locations(tls, settings.client_ca_file.c_str(), nullptr) != 1)
    return tls_failure("the client CA " + settings.client_ca_file);
  SSL_CTX_set_client_CA_list(tls, SSL_load_client_CA_file(settings.client_ca_file.c_str()));
  SSL_CTX_set_verify(
      tls,
      SSL_VERIFY_PEER |
          (settings.clients == ClientCertificates::Required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
      nullptr);
  return context;
}

Result<TlsContext> make_client_tls_context(const std::string& ca_file, const std::string& certificate_file,
                                           const std::string& key_file) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* const tls = context.get();
  if (tls == nullptr) return tls_failure("TLS");
  SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, nullptr);
  if ((ca_file.empty() ? SSL_CTX_set_default_verify_paths(tls)
                       : SSL_CTX_load_verify_locations(tls, ca_file.c_str(), nullptr)) != 1)
    return tls_failure("the CA " + ca_file);
  if (const Status used =
          certificate_file.empty() ? Done{} : use_certificate(tls, certificate_file, key_file);
      !used)
    return used.error();
  return context;
}

}  // namespace rdmawatch::http
