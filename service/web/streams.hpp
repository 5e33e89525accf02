#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "service/web/http.hpp"

namespace twind::service {

/// The clients that listen for server-sent events.
class Streams {
 public:
  static constexpr std::size_t kMost = 64;

  bool has_room();

  /// `id` is the twin to hear of: empty for all of them, and none for the daemon's status alone.
  void add(std::weak_ptr<HttpStream> stream, std::optional<std::string> id);

  /// `json` is one line. An empty `id` is the daemon's, which everyone hears.
  void send(std::string_view id, std::string_view name, std::string_view json) const;

  static std::string event(std::string_view name, std::string_view json);

 private:
  struct Listener {
    std::weak_ptr<HttpStream> stream;
    std::optional<std::string> id;
  };

  std::vector<Listener> listeners_;
};

}  // namespace twind::service
