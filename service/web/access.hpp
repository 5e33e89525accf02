#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "service/web/http.hpp"

namespace twind::service {

struct WebOptions {
  std::string address{};             ///< HOST:PORT, where an IPv6 host is in brackets.
  std::string token{};               ///< Empty for none.
  std::vector<std::string> names{};  ///< More names by which users reach the server.
};

/// Who may use the web server (docs/guides/security.md).
class Access {
 public:
  static constexpr std::size_t kShortestToken = 16;

  /// Throws InputError for a bad address, and for one beyond loopback without a good token.
  explicit Access(WebOptions options);

  /// To listen on: an IP address with no brackets, or a name.
  const std::string& host() const { return host_; }
  std::uint16_t port() const { return port_; }

  /// The reply to a request that must not be served.
  std::optional<HttpReply> refusal(const HttpRequest& request) const;

 private:
  bool is_ours(const std::string& host) const;
  bool has_token(const std::string& authorization) const;

  WebOptions options_;
  std::string host_;
  std::uint16_t port_ = 0;
};

}  // namespace twind::service
