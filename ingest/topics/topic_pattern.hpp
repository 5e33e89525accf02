#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twind::ingest {

/// Stands for an asset's id in a topic, a field or a `where` value.
inline constexpr std::string_view kIdMark = "{id}";

inline constexpr std::size_t kMaxIdBytes = 128;

/// Whether the text can name a twin, which makes it one level of the twin's topics.
bool valid_id(std::string_view id);

/// What to tell a user whose id valid_id refused.
inline constexpr std::string_view kIdHelp =
    "an id is 1 to 128 bytes of UTF-8 with no '/', '+', '#' or control characters, does not start "
    "with '$', and is not '_service'";

/// Whether the text holds {id}.
bool has_id(std::string_view pattern);

/// The pattern with `id` in place of every {id}.
std::string fill_id(std::string_view pattern, std::string_view id);

/// The part of `text` that stands where `pattern` has its one {id}: "7" for "pump-{id}" and
/// "pump-7". Empty if the rest differs, or nothing stands there.
std::optional<std::string_view> capture_id(std::string_view pattern, std::string_view text);

inline constexpr std::size_t kLongestMqttString = 65'535;

/// Whether text may stand in an MQTT packet: at most 65,535 bytes of UTF-8, with no control
/// characters or non-characters. A broker hangs up on a client that sends anything else.
bool is_mqtt_string(std::string_view text);

bool has_wildcard(std::string_view text);

/// What is wrong with the places of '+' and '#' in a filter, with the remedy. Empty if nothing is.
std::string_view wildcard_fault(std::string_view filter);

/// An MQTT topic filter that may also hold one {id}, as a level or as part of one.
class TopicPattern {
 public:
  /// Why the text is not a pattern, with the remedy. Empty if it is one.
  static std::optional<std::string> fault(std::string_view text);

  /// Throws InputError if the text has a fault.
  explicit TopicPattern(std::string_view text);

  const std::string& text() const { return text_; }

  /// What to subscribe to: the pattern with + for the level that holds {id}.
  std::string filter() const;

  /// Empty unless the topic matches. Then the part of `topic` that is the id, which may not be a
  /// valid one, or "" if the pattern has no {id}.
  std::optional<std::string_view> match(std::string_view topic) const;

 private:
  std::string text_;
  bool literal_;  ///< No wildcard and no {id}.
};

/// The filters, sorted, without repeats and without those that another one covers. A broker may
/// send a message once for every subscription that matches it.
std::vector<std::string> without_covered(std::vector<std::string> filters);

}  // namespace twind::ingest
