#include "rdmawatch/http/tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace rdmawatch::http {
namespace {

Error failure(const std::string& what) {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_GET_LIB(code) == ERR_LIB_SYS) return system_error(what, ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return {what + ": " + (reason != nullptr ? reason : "OpenSSL gives no reason")};
}

int protocol_of(TlsVersion version) {
  return version == TlsVersion::V13 ? TLS1_3_VERSION : TLS1_2_VERSION;
}

}  // namespace

Result<TlsContext> make_tls_context(const TlsSettings& settings) {
  ERR_clear_error();
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const tls = context.get();
  if (tls == nullptr) return failure("TLS");
  SSL_CTX_set_min_proto_version(tls, protocol_of(settings.oldest));
  SSL_CTX_set_max_proto_version(tls, protocol_of(settings.newest));
  // Without resumption, every connection is checked against the certificates of that moment.
  SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_mode(tls, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_num_tickets(tls, 0);
  SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
  // An encrypted key must fail, not ask for its password on the terminal.
  SSL_CTX_set_default_passwd_cb(tls, [](char*, int, int, void*) { return -1; });

  if (SSL_CTX_use_certificate_chain_file(tls, settings.certificate_file.c_str()) != 1)
    return failure("the certificate " + settings.certificate_file);
  if (SSL_CTX_use_PrivateKey_file(tls, settings.key_file.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls) != 1) {
    return failure("the key " + settings.key_file);
  }
  if (settings.clients == ClientCertificates::NotAsked) return context;
  if (SSL_CTX_load_verify_locations(tls, settings.client_ca_file.c_str(), nullptr) != 1)
    return failure("the client CA " + settings.client_ca_file);
  SSL_CTX_set_client_CA_list(tls, SSL_load_client_CA_file(settings.client_ca_file.c_str()));
  SSL_CTX_set_verify(
      tls,
      SSL_VERIFY_PEER |
          (settings.clients == ClientCertificates::Required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
      nullptr);
  return context;
}

}  // namespace rdmawatch::http
