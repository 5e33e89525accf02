#pragma once

#include <optional>
#include <string>
#include <string_view>

/// Eclipse Sparkplug B, version 3.0.
namespace twind::ingest::sparkplug {

inline constexpr std::string_view kNamespace = "spBv1.0/";

/// For a topic, a filter or a pattern.
inline bool is_sparkplug(std::string_view topic) { return topic.starts_with(kNamespace); }

/// spBv1.0/GROUP/TYPE/NODE, and /DEVICE if the type is a device's.
struct Topic {
  enum class Kind { birth, data, death, command };

  std::string_view group{};
  Kind kind = Kind::data;
  std::string_view node{};
  std::string_view device{};  ///< Empty for a message of the node itself.

  /// Empty for any other topic, such as a host's STATE.
  static std::optional<Topic> parse(std::string_view topic);

  std::string text() const;
  Topic as(Kind other) const { return {group, other, node, device}; }

  /// Where the node takes its commands.
  std::string commands() const { return Topic{group, Kind::command, node}.text(); }
};

/// Whether the message starts or ends a session. All that follows rests on it.
bool is_birth_or_death(std::string_view topic);

/// Why a signal cannot have this pattern, with the remedy. Empty if it can.
std::optional<std::string> pattern_fault(std::string_view pattern);

/// The node that a signal's pattern has data from, unless that may be any of several.
std::optional<Topic> sole_node(std::string_view pattern);

/// The pattern for all messages of the nodes that a signal's pattern has data from. They share one
/// sequence, so a gap shows only to a reader of them all.
std::string node_pattern(std::string_view pattern);

}  // namespace twind::ingest::sparkplug
