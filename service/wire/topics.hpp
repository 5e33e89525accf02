#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twind::service {

/// The names of our own topics (docs/reference/topics.md).
class Topics {
 public:
  struct Request {
    std::string_view id;
    std::string_view verb;  ///< "get", "history", ...
  };

  /// Throws InputError if one of them cannot be part of a topic.
  explicit Topics(std::string prefix = "twind", std::string name = "twind",
                  std::string reply_prefix = "");

  /// "twind/motor1/state" for "motor1" and "state".
  std::string of(std::string_view id, std::string_view leaf) const;

  /// This daemon's status, which is also the topic of its will.
  std::string status() const { return of("_service", name_); }

  /// The filters for requests, and for other daemons' statuses.
  std::vector<std::string> filters() const;

  /// The topics of one twin's requests.
  std::vector<std::string> requests_of(std::string_view id) const;

  /// Whether a daemon with this prefix publishes there. For a filter, whether it names such topics
  /// outright, with at most the id left open.
  bool is_published(std::string_view topic) const;

  /// Safe to call from any thread.
  std::optional<Request> request(std::string_view topic) const;

  /// Of a twin's state, info or events, with that word as the `verb`.
  std::optional<Request> output(std::string_view topic) const;

  const std::string& name() const { return name_; }

  /// The name of the daemon whose status this topic is, unless it is ours.
  std::optional<std::string_view> peer(std::string_view topic) const;

  /// Whether no reply may go there: it has a meaning to us or to the broker, or is no topic.
  bool reserved(std::string_view topic) const;

  /// Whether it is under the reply prefix, if there is one.
  bool is_for_replies(std::string_view topic) const;
  const std::string& reply_prefix() const { return reply_prefix_; }
  const std::string& prefix() const { return prefix_; }

  /// Whether twins are also announced on Home Assistant's topics.
  bool home_assistant = false;

 private:
  std::optional<Request> split(std::string_view topic) const;

  std::string prefix_;
  std::string name_;
  std::string reply_prefix_;
};

/// The payload of the will, and of the last status before a clean stop.
inline constexpr std::string_view kOfflinePayload = R"({"status":"offline"})";

}  // namespace twind::service
