#include "service/web/access.hpp"

#include <algorithm>

#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/crypto.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

/// The host of "HOST", "HOST:PORT" or "[IPV6]:PORT" in lower case, and the port.
std::pair<std::string, std::string> split_authority(const std::string& text) {
  const std::size_t colon = text.ends_with(']') ? std::string::npos : text.rfind(':');
  std::string host = lower_case(text.substr(0, colon));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host, colon == std::string::npos ? "" : text.substr(colon + 1)};
}

bool is_ip_address(const std::string& host) {
  in6_addr room{};
  return inet_pton(AF_INET, host.c_str(), &room) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &room) == 1;
}

bool is_loopback(const std::string& host) {
  return host == "localhost" || host == "::1" || (host.starts_with("127.") && is_ip_address(host));
}

}  // namespace

Access::Access(WebOptions options) : options_(std::move(options)) {
  const auto [host, digits] = split_authority(options_.address);
  std::uint32_t port = 0;
  if (host.empty() || !absl::SimpleAtoi(digits, &port) || port > UINT16_MAX) {
    throw InputError({"--http"}, fmt::format("{} is not HOST:PORT; write 127.0.0.1:8080, say",
                                             in_quotes(options_.address)));
  }
  host_ = host;
  port_ = static_cast<std::uint16_t>(port);
  if (options_.token.empty() && !is_loopback(host_)) {
    throw InputError({"--http"},
                     fmt::format("{} can be reached from other machines, so it needs a token; give "
                                 "--http-token-file or TWIND_HTTP_TOKEN, or listen on 127.0.0.1",
                                 in_quotes(options_.address)));
  }
  if (!options_.token.empty() && options_.token.size() < kShortestToken) {
    throw InputError(
        fmt::format("the HTTP token needs at least {} characters; `openssl rand -hex "
                    "16` makes one",
                    kShortestToken));
  }
  for (std::string& name : options_.names) name = split_authority(name).first;
}

std::optional<HttpReply> Access::refusal(const HttpRequest& request) const {
  if (!is_ours(split_authority(request.host).first)) {
    return http_error(403, fmt::format("this server does not go by the name {}; if it should, "
                                       "start it with --http-name",
                                       in_quotes(request.host)));
  }
  // A proxy in front may add TLS.
  if (!request.origin.empty() && request.origin != "http://" + request.host &&
      request.origin != "https://" + request.host) {
    return http_error(403, fmt::format("pages from {} are not served", in_quotes(request.origin)));
  }
  const bool probe = request.path == "/healthz" || request.path == "/readyz";
  if (probe || options_.token.empty() || has_token(request.authorization)) return std::nullopt;
  return http_error(401, "give the token, as a bearer token or as the password of any user name");
}

// A hostile page can point a name of its own at us, but cannot come from a bare address.
bool Access::is_ours(const std::string& host) const {
  return is_loopback(host) || host == host_ || std::ranges::count(options_.names, host) > 0 ||
         (!is_loopback(host_) && is_ip_address(host));
}

bool Access::has_token(const std::string& authorization) const {
  const std::string credentials = authorization.substr(authorization.find(' ') + 1);
  std::string given;
  if (absl::StartsWithIgnoreCase(authorization, "Bearer ")) {
    given = credentials;
  } else if (absl::StartsWithIgnoreCase(authorization, "Basic ") &&
             absl::Base64Unescape(credentials, &given)) {
    given.erase(0, given.find(':') + 1);
  }
  const std::string& token = options_.token;
  return given.size() == token.size() &&
         CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace twind::service
