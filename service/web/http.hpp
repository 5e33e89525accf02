#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>
#include <string_view>

namespace twind::service {

struct HttpRequest {
  std::string method{};
  std::string path{};   ///< As sent, with its percent escapes.
  std::string query{};  ///< Likewise, without the '?'.
  std::string body{};

  // Headers, each empty if absent.
  std::string host{};
  std::string origin{};
  std::string authorization{};

  /// Is stopped, on the loop's thread, if the client leaves before it has a reply.
  std::stop_token abandoned{};
};

/// The rest of a reply that goes on until the client leaves.
class HttpStream {
 public:
  virtual ~HttpStream() = default;

  /// Never waits. A client that has fallen too far behind is dropped.
  virtual void send(std::string_view text) = 0;
};

struct HttpReply {
  unsigned status = 200;
  std::string body{};
  std::string type = "application/json";
  std::string allow{};  ///< The right method, for status 405.
  /// If set, `body` is only the beginning, and this is handed the stream for the rest.
  std::function<void(std::weak_ptr<HttpStream>)> go_on{};
};

/// Sends the reply to one request. Call it once, on the loop's thread, at once or later.
using Respond = std::function<void(HttpReply)>;

using HttpHandler = std::function<void(const HttpRequest&, const Respond&)>;

using HttpQuery = std::map<std::string, std::string>;

/// Both throw InputError for a bad escape. A '+' is a space only in a query.
std::string percent_decoded(std::string_view text);
HttpQuery parse_query(std::string query);

/// `{"error": message}`, as a request over MQTT would get.
HttpReply http_error(unsigned status, const std::string& message);

}  // namespace twind::service
