#include "ingest/mqtt/probe.hpp"

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include <fmt/core.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr timeval kProbeTimeout{.tv_sec = 1, .tv_usec = 0};

using TlsContext = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;
using Stream = std::unique_ptr<BIO, decltype(&BIO_free_all)>;

TlsContext tls_context(const LinkOptions& options) {
  TlsContext context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX* tls = context.get();
  SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_passwd_cb(tls, [](char*, int, int, void*) { return 0; });  // Never prompt.
  if (options.cafile.empty()) {
    SSL_CTX_set_default_verify_paths(tls);
  } else if (SSL_CTX_load_verify_locations(tls, options.cafile.c_str(), nullptr) != 1) {
    throw InputError(fmt::format("--cafile: {} holds no certificate; name a PEM file that does",
                                 in_quotes(options.cafile)));
  }
  if (options.cert.empty()) return context;
  // The key goes first: after the certificate, a mismatch would look like an unreadable key.
  const std::string& key = options.key.empty() ? options.cert : options.key;
  if (SSL_CTX_use_PrivateKey_file(tls, key.c_str(), SSL_FILETYPE_PEM) != 1) {
    throw InputError(fmt::format(
        "{} holds no private key; give --key a PEM file with one that has no passphrase",
        in_quotes(key)));
  }
  if (SSL_CTX_use_certificate_chain_file(tls, options.cert.c_str()) != 1) {
    throw InputError(fmt::format("--cert: {} holds no certificate; name a PEM file that does",
                                 in_quotes(options.cert)));
  }
  if (SSL_CTX_check_private_key(tls) != 1) {
    throw InputError(fmt::format("the key in {} does not match the certificate in {}; name a pair",
                                 in_quotes(key), in_quotes(options.cert)));
  }
  return context;
}

std::string bare_host(const BrokerAddress& address) {
  const std::string& host = address.host;
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

/// Throws std::runtime_error with the cause and remedy.
Stream dial(const BrokerAddress& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(bare_host(address).c_str(),
                                    std::to_string(address.port).c_str(), &hints, &found)) {
    throw std::runtime_error(
        fmt::format("its name does not resolve ({}); check --broker", gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  int error = 0;
  for (; found != nullptr; found = found->ai_next) {
    const int descriptor = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    Stream stream(BIO_new_socket(descriptor, BIO_CLOSE), BIO_free_all);
    for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO}) {
      setsockopt(descriptor, SOL_SOCKET, option, &kProbeTimeout, sizeof kProbeTimeout);
    }
    if (::connect(descriptor, found->ai_addr, found->ai_addrlen) == 0) return stream;
    error = errno == EINPROGRESS ? ETIMEDOUT : errno;
  }
  throw std::runtime_error(
      fmt::format("nothing answers ({}); start a broker there, or set --broker",
                  std::generic_category().message(error)));
}

bool answers_http(BIO* stream, const BrokerAddress& address) {
  // mosquitto hangs up on any request but this one.
  const std::string upgrade = fmt::format(
      "GET / HTTP/1.1\r\nHost: {}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n"
      "Sec-WebSocket-Protocol: mqtt\r\n\r\n",
      address.host);
  BIO_puts(stream, upgrade.c_str());
  std::array<char, 5> start{};
  BIO_read(stream, start.data(), static_cast<int>(start.size()));
  return std::string_view(start.data(), start.size()) == "HTTP/";
}

std::string distrust(long verdict, const BrokerAddress& address) {
  const char* detail = X509_verify_cert_error_string(verdict);
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return fmt::format("its certificate is not for the host name {}; use a name that it holds",
                         in_quotes(address.host));
    case X509_V_ERR_CERT_HAS_EXPIRED:
    case X509_V_ERR_CERT_NOT_YET_VALID:
      return fmt::format("its {}; renew it, or check this machine's clock", detail);
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
      return fmt::format("its certificate is from an unknown authority ({}); name that in --cafile",
                         detail);
    default:
      return fmt::format("its certificate is not valid ({}); replace it", detail);
  }
}

/// What a port does when it is addressed with or without TLS.
struct Sounding {
  bool speaks = false;  ///< In that manner.
  bool http = false;
  std::optional<std::string> fault{};
};

Sounding sound_with_tls(const BrokerAddress& address, const LinkOptions& options) {
  const TlsContext context = tls_context(options);
  const Stream stream(BIO_new_ssl(context.get(), 1), BIO_free_all);
  BIO_push(stream.get(), dial(address).release());
  SSL* tls = nullptr;
  BIO_get_ssl(stream.get(), &tls);
  const std::string host = bare_host(address);
  SSL_set_tlsext_host_name(tls, host.c_str());
  SSL_set1_host(tls, host.c_str());
  ERR_clear_error();
  const bool shaken = BIO_do_handshake(stream.get()) == 1;
  if (const long verdict = SSL_get_verify_result(tls); verdict != X509_V_OK) {
    return {.speaks = true, .fault = distrust(verdict, address)};
  }
  // In TLS 1.3 the verdict on our certificate comes unasked after the handshake. Writing first
  // could draw a reset that overtakes it.
  char first = 0;
  if (shaken) SSL_peek(tls, &first, 1);
  const unsigned long error = ERR_peek_last_error();
  if (ERR_GET_LIB(error) != ERR_LIB_SSL || ERR_GET_REASON(error) < SSL_AD_REASON_OFFSET) {
    return {.speaks = shaken, .http = shaken && answers_http(stream.get(), address)};
  }
  const char* alert = SSL_alert_desc_string_long(ERR_GET_REASON(error) - SSL_AD_REASON_OFFSET);
  if (SSL_get0_peer_certificate(tls) == nullptr) {
    return {.speaks = true, .fault = fmt::format("it refused TLS ({}); see its log", alert)};
  }
  return {
      .speaks = true,
      .fault = options.cert.empty()
                   ? "it wants a client certificate; give --cert and --key"
                   : fmt::format("it refused our client certificate ({}); check --cert", alert)};
}

std::optional<std::string> transport_fault(const BrokerAddress& address,
                                           const LinkOptions& options) {
  const Sounding secure = sound_with_tls(address, options);
  if (secure.speaks && !address.tls) return "it speaks TLS on this port; use mqtts:// or wss://";
  if (!secure.speaks && address.tls) {
    return "it does not answer TLS on this port; use its TLS port, or mqtt:// or ws://";
  }
  if (secure.fault) return secure.fault;
  const bool http = address.tls ? secure.http : answers_http(dial(address).get(), address);
  const char* s = address.tls ? "s" : "";
  if (http == address.websocket) return std::nullopt;
  if (http) return fmt::format("it speaks HTTP on this port; for WebSockets use ws{}://", s);
  return fmt::format(
      "it does not answer WebSockets on this port; use its port for them, or mqtt{}://", s);
}

}  // namespace

void check_tls_contents(const LinkOptions& options) {
  if (!options.cafile.empty() || !options.cert.empty()) tls_context(options);
}

std::optional<std::string> probe_transport(const BrokerAddress& address,
                                           const LinkOptions& options) {
  try {
    return transport_fault(address, options);
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

}  // namespace twind::ingest
