#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/message.hpp"
#include "ingest/payload/value.hpp"
#include "ingest/sparkplug/topic.hpp"

namespace twind::ingest::sparkplug {

/// A gap in a node's sequence may be filled for this long.
inline constexpr std::chrono::seconds kReorderTimeout{2};

/// The pause between two requests to a node doubles from the first to the second.
inline constexpr std::chrono::seconds kShortestRebirthPause{5}, kLongestRebirthPause{320};

inline constexpr std::size_t kLongestMetricName = 1024;

/// For what is known of all nodes: about two million metrics.
inline constexpr std::size_t kMostKnownBytes = std::size_t{512} << 20;

/// A metric with its full name and its value.
struct Observation {
  std::string_view name{};  ///< A template's member is "Instance/Member".
  Value value{};
  std::string_view text{};  ///< Of a string.
  std::optional<Time> time{};
  bool is_historical = false;
  bool is_float32 = false;
};

/// What a message says of one node or device.
struct Report {
  std::string_view topic{};            ///< That of its data, whatever the message's own.
  std::vector<Observation> metrics{};  ///< In a death, all that it had, with no values.
  std::vector<std::string> gone{};     ///< The metrics that a birth has no more.
};

/// What a message says. Only the death of a node has several reports: its devices die with it.
struct Update {
  Topic::Kind kind = Topic::Kind::data;
  std::vector<Report> reports{};
  std::string error{};  ///< Why it is malformed: one line, safe to log.
};

/// The edge nodes as a host application knows them: their sessions, aliases and sequences.
class Network {
 public:
  Network();
  ~Network();

  /// The message that was read last may be given again, and changes nothing. The result lasts until
  /// another is read, and no longer than the message.
  const Update& read(const Message& message);

  /// The metrics that are known of the node or device with this data topic.
  std::vector<std::string> names_at(std::string_view topic) const;

  /// After a time in which messages may have been missed: every known node is asked for a rebirth,
  /// and its aliases hold only if its sequence goes on unbroken.
  void resynchronise(Time now);

  /// If this pattern of data topics names one node, and that is not known, it is to be asked.
  void seek(std::string_view pattern, Time now);

  /// When take_requests() next has one.
  Time next_request() const;

  /// The rebirth requests that are to be sent now. They are stamped with `skew` added.
  std::vector<Message> take_requests(Time now, Duration skew = {});

 private:
  class Nodes;
  std::unique_ptr<Nodes> nodes_;
};

}  // namespace twind::ingest::sparkplug
