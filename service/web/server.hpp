#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "service/web/access.hpp"
#include "sim_core/base/time.hpp"

namespace boost::asio {
class io_context;
}

namespace twind::service {

/// An HTTP/1.1 server on the daemon's loop. It never waits for a client, and drops one that is
/// idle or slow.
class WebServer {
 public:
  static constexpr std::size_t kMostConnections = 256;
  static constexpr std::size_t kLargestHeader = 16'384;  ///< In bytes, as is the next.
  static constexpr std::size_t kLargestBody = 65'536;

  /// Bytes of a stream that may wait for its client, beside those being sent.
  static constexpr std::size_t kMostUnsent = std::size_t{4} << 20;

  /// For a whole request to come, and again for a reply to be taken.
  static constexpr Duration kPatience = std::chrono::seconds(30);

  /// Listens at once, or throws. `handler` is given only the requests that `access` lets through.
  WebServer(boost::asio::io_context& loop, Access access, HttpHandler handler,
            Duration patience = kPatience);
  ~WebServer();
  WebServer(const WebServer&) = delete;
  WebServer& operator=(const WebServer&) = delete;

  /// With the port that the system chose, if 0 was asked for.
  std::string url() const;

 private:
  class Listener;
  class Connection;
  std::shared_ptr<Listener> listener_;
};

}  // namespace twind::service
