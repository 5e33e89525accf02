#pragma once

#include <functional>
#include <string>

namespace twind {

struct HttpRequest {
  std::string method{};
  std::string path{};   ///< As sent, with its percent escapes.
  std::string query{};  ///< Likewise, without the '?'.
  std::string body{};

  // Headers, each empty if absent.
  std::string host{};
  std::string origin{};
  std::string authorization{};
};

struct HttpReply {
  unsigned status = 200;
  std::string body{};
  std::string type = "application/json";
};

/// Sends the reply to one request. Call it once, on the loop's thread, at once or later.
using Respond = std::function<void(HttpReply)>;

using HttpHandler = std::function<void(const HttpRequest&, const Respond&)>;

/// `{"error": message}`, as a request over MQTT would get.
HttpReply http_error(unsigned status, const std::string& message);

}  // namespace twind
