#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twind {

/// The names of our own topics (docs/topics.md).
class Topics {
 public:
  struct Request {
    std::string_view id;
    std::string_view verb;  ///< "get", "history", ...
  };

  /// Throws InputError if either cannot be part of a topic.
  explicit Topics(std::string prefix = "twind", std::string name = "twind");

  /// "twind/motor1/state" for "motor1" and "state".
  std::string of(std::string_view id, std::string_view leaf) const;

  /// This daemon's status, which is also the topic of its will.
  std::string status() const { return of("_service", name_); }

  /// The filters for requests, and for other daemons' statuses.
  std::vector<std::string> filters() const;

  /// Safe to call from any thread.
  std::optional<Request> request(std::string_view topic) const;

  /// The name of the daemon whose status this topic is, unless it is ours.
  std::optional<std::string_view> peer(std::string_view topic) const;

  /// Whether the topic is under our prefix and has a meaning of its own, so no reply may go there.
  bool reserved(std::string_view topic) const;

 private:
  std::optional<Request> split(std::string_view topic) const;

  std::string prefix_;
  std::string name_;
};

/// The payload of the will, and of the last status before a clean stop.
inline constexpr std::string_view kOfflinePayload = R"({"status":"offline"})";

}  // namespace twind
