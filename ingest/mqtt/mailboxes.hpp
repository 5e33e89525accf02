#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ingest/message.hpp"

namespace twind::ingest {

/// A number of messages, and the bytes of their topics, payloads and properties.
struct MailLoad {
  std::size_t count = 0;
  std::size_t bytes = 0;
};

inline constexpr MailLoad kInboxLimit{200'000, 64U << 20U};
inline constexpr MailLoad kRequestInboxLimit{10'000, 16U << 20U};
inline constexpr MailLoad kOutboxLimit{100'000, 64U << 20U};
/// Room for the state and info of 100,000 twins, and some to spare.
inline constexpr MailLoad kRetainedOutboxLimit{300'000, 512U << 20U};

/// Past a broker's Receive Maximum (mosquitto's is 20), Paho stalls for seconds.
inline constexpr std::size_t kMostUnacknowledged = 16;
/// QoS 0 messages that Paho may hold. Its cost grows with the square of its backlog.
inline constexpr std::size_t kMostUnwritten = 64;
/// A message that was first in line when this many connections broke is taken for the cause.
inline constexpr int kMostSendings = 5;

/// Holds arrivals for their reader. When full it drops the newcomer, and never waits. Sparkplug
/// births and deaths have as much room again.
class MqttInbox {
 public:
  explicit MqttInbox(MailLoad limit) : limit_(limit) {}

  /// Whether a push would be dropped only for what waits already.
  bool is_too_full_for(const Message& message) const;
  void push(Message message);
  /// Takes a message whatever the limit.
  void force(Message message);
  bool empty() const { return messages_.empty(); }
  std::vector<Message> take();
  /// Messages dropped since this was last asked.
  std::uint64_t take_overflow();

 private:
  MailLoad limit_;
  std::vector<Message> messages_;
  std::size_t bytes_ = 0;
  std::uint64_t overflow_ = 0;
};

/// Holds messages from publish to acknowledgement, and decides which may go next. Retained
/// messages have a limit of their own, so that a flood of others cannot crowd them out.
class MqttOutbox {
 public:
  explicit MqttOutbox(MailLoad limit = kOutboxLimit, MailLoad retained_limit = kRetainedOutboxLimit)
      : plain_{limit}, retained_{retained_limit} {}

  /// A retained message takes the place of a waiting one on its topic. False, and counted, if
  /// there is no room or a broker would hang up on it. Any QoS above 0 goes as 1.
  bool push(Message message);

  /// The next message, unless too many of its QoS are in flight already. `window` is what the
  /// broker allows at QoS 1.
  std::optional<Message> next(std::size_t window = kMostUnacknowledged);
  /// The oldest message in flight at this QoS was written, acknowledged or refused.
  void settle(int qos, bool refused = false);
  /// The oldest message in flight at QoS 1, which there must be.
  const Message& oldest_unacknowledged() const { return unacknowledged_.front(); }
  /// The broker has no room for that one just now. It joins the queue again, unless it is retained
  /// and a newer one has followed it.
  void put_off();
  /// The connection broke: what is in flight goes again at QoS 1, and is dropped at QoS 0.
  void rewind();
  /// Drops what has not been sent yet.
  void drop_waiting();

  /// Whether so little waits that a push will neither be refused nor replace anything.
  bool has_room() const;
  std::size_t backlog() const { return waiting_.size() + unacknowledged_.size() + unwritten_; }
  std::uint64_t dropped() const { return dropped_; }

 private:
  struct Share {
    MailLoad limit{};
    MailLoad used{};
  };

  Share& share_of(const Message& message) { return message.retained ? retained_ : plain_; }
  Message pop_waiting();

  Share plain_;
  Share retained_;
  std::deque<Message> waiting_;
  std::unordered_map<std::string, Message*> retained_by_topic_;  ///< Points into waiting_.
  std::deque<Message> unacknowledged_;
  std::size_t sent_ = 0;  ///< How many of unacknowledged_ this connection has carried.
  int sendings_ = 0;      ///< Broken connections that have carried the first of them.
  std::size_t unwritten_ = 0;
  std::uint64_t dropped_ = 0;
};

}  // namespace twind::ingest
