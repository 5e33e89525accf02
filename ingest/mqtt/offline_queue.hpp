#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "ingest/message.hpp"

namespace twind::ingest {

/// Tells the messages that a broker kept while we were away from those that came straight through.
///
/// The broker's queue ends where a marker comes back: a message that we sent on this connection,
/// which the broker put behind what it had. Failing that, it is taken to end at a lull, or at last
/// after a fixed time. Time in which we hold the broker back counts towards neither.
class OfflineQueue {
 public:
  static constexpr std::chrono::seconds kLull{5};
  static constexpr std::chrono::seconds kLongestQueue{60};
  /// In its place, once it is known that no marker can come.
  static constexpr std::chrono::seconds kLongestUnmarkedQueue{10};

  explicit OfflineQueue(Time last_connected) : since_(last_connected) {}

  /// An attempt at a persistent session begins. Its queue may come before connected() is called.
  void connecting();
  /// `notice` is the longest that a break of this connection can go unnoticed.
  void connected(Time now, bool resumed, Duration notice);
  /// The connection is not known to be broken. To be called at least once a second.
  void still_connected(Time now);

  /// Whether to send a marker for no other purpose; a yes counts as its sending. A broker may have
  /// hung up on the last one, so there is no other until something has come back.
  bool take_turn_to_mark();
  /// This goes out on the present connection, and should come back.
  void expect(const Message& marker);
  void expect_no_marker() { patience_ = kLongestUnmarkedQueue; }

  /// What Message::queued is to be. Messages must come in their order of arrival.
  Duration queued(const Message& message);

  /// What the broker had for us before this has come.
  Time since() const { return since_; }

  /// Between these two, we read nothing from the broker.
  void hold() { held_ = true; }
  void release(Time now);

 private:
  struct Marker {
    std::string topic;
    std::string payload;
  };

  void pass_time(Time now);
  void heard_all_until(Time time, Time now);

  Time since_;
  bool in_queue_ = false;
  std::deque<Marker> markers_;
  bool may_mark_ = true;
  Time waiting_since_ = kNever;  ///< For the next QoS 1 message.
  Duration waited_{};            ///< For the earlier ones.
  Duration patience_{};
  bool held_ = false;
  Duration notice_{};
  Time last_seen_ = kNever;
  Time doubt_until_ = kDawn;  ///< Till then, the connection may yet prove to have broken.
};

}  // namespace twind::ingest
