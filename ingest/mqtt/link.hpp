#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/message.hpp"
#include "ingest/mqtt/broker_terms.hpp"

namespace twind::ingest {

/// The longest that a full inbox holds the broker back.
inline constexpr std::chrono::seconds kLongestInboxWait{10};

struct LinkOptions {
  /// mqtt://, mqtts://, ws:// or wss://, or a bare HOST[:PORT].
  std::string broker = "mqtt://localhost:1883";
  /// If any, they stand in place of `broker`: nodes of one cluster, tried in turn.
  std::vector<std::string> brokers{};
  /// A broker drops the older of two clients with one id. Empty: one is made up.
  std::string client_id{};
  std::string username{};
  std::string password{};
  std::string cafile{};  ///< Empty: the system's authorities. The host name is always verified.
  std::string cert{};
  std::string key{};
  /// What the broker publishes if the link breaks. After close() it goes out only if other
  /// messages were left unsent.
  std::optional<Message> will{};
  /// For an owner to whom each connection is a session of its own: gives the payload of the will
  /// for the next one, on the link's thread. What is unsent by then is dropped.
  std::function<std::string()> next_will{};
  /// Subscribed at QoS 1 on every connect.
  std::vector<std::string> filters{};
  /// The broker keeps our subscriptions and queues QoS 1 messages while we are away, so
  /// `client_id` must stay the same. That backlog arrives before `came_up`. A QoS 1 reading that
  /// finds the inbox full waits for drain(), and leaves the rest with the broker.
  bool persistent = false;
  /// What an earlier run may have left in the session. Those not in `filters` are unsubscribed.
  std::vector<std::string> stale_filters{};
  /// When an earlier run last had the session, by the wall clock, for Message::queued. If that is
  /// not known, it is taken to be as long ago as the session can last.
  std::optional<Time> last_connected{};
  /// A topic that we may publish to and that `filters` match. On resuming a session the link sends
  /// marker_payload() there, with a token of its own, and learns from its return where the
  /// broker's queue ends. What the owner publishes there serves too. Both are drained as usual.
  std::string marker_topic{};
  std::function<std::string(std::string_view token)> marker_payload = [](std::string_view token) {
    return std::string(token);
  };
  /// For a broker that does not tell its limits.
  BrokerTerms terms{};
  BrokerRates rates{};
  /// Picks the topics for the inbox of requests. Called on Paho's thread.
  std::function<bool(std::string_view topic)> is_request{};
  /// Says that drain() has something: once, and then not again until after the next drain().
  /// Called on any thread, from the constructor on and never after close(). It must not block,
  /// throw or call the link.
  std::function<void()> wake{};
};

/// What has come in since the last drain, each list in order of arrival.
struct Arrivals {
  std::vector<Message> messages{};
  std::vector<Message> requests{};
  std::uint64_t overflow = 0;          ///< Messages dropped unread, as their inbox was full.
  std::uint64_t request_overflow = 0;  ///< The same for requests.
  /// The link has connected, or connected again, and its subscriptions are granted. The broker
  /// may have lost its retained messages meanwhile.
  bool came_up = false;
};

/// A connection to a broker that looks after itself: it speaks MQTT 5 or else 3.1.1, logs why it
/// cannot connect, and keeps trying. Any thread may call it, and only the calls that take a
/// timeout wait.
class MqttLink {
 public:
  /// Starts connecting. Throws InputError for a bad URL, topic or TLS file. Unless a URL is a
  /// WebSocket, it removes http_proxy and https_proxy from the environment.
  explicit MqttLink(LinkOptions options);
  /// Closes, with a short wait for what is unsent.
  ~MqttLink();
  MqttLink(const MqttLink&) = delete;
  MqttLink& operator=(const MqttLink&) = delete;

  /// `retained` is set only on messages that the broker had stored before we subscribed.
  /// An owner with no room for more passes false: `messages` then stay in the inbox, and it must
  /// ask again unprompted.
  ///
  /// One that is `polling` also asks again, soon after each drain that gave it `messages`. Until
  /// then further ones do not wake it, which would cost more than reading them does.
  Arrivals drain(bool with_messages = true, bool polling = false);

  /// Takes QoS 0 messages many times faster than Paho does, except over a WebSocket. It is for an
  /// owner that would rather drop a flood than have it wait in the broker. Off at first.
  void read_in_bulk(bool on);

  /// Replaces `filters`: subscribes to the new ones, then unsubscribes from those that are gone.
  /// The link stays up meanwhile. Throws InputError for a bad filter, and then changes nothing.
  void resubscribe(std::vector<std::string> filters);

  /// Queues a message, also while the link is down. Messages leave in order, except that a
  /// retained one takes the place of an unsent retained one on its topic. False, and counted, if
  /// the outbox is full or the topic invalid. If the link breaks, QoS 1 is sent again and QoS 0
  /// may be lost.
  bool publish(Message message);

  /// Messages queued or not yet acknowledged.
  std::size_t backlog() const;
  /// Messages that publish() or the broker refused.
  std::uint64_t dropped() const;
  /// Connected, with the subscriptions granted.
  bool is_up() const;
  /// Those of the latest connection, or as stated if there has been none. Messages are sent at the
  /// QoS and with the retain flag that they allow, and filters that they forbid are left out.
  BrokerTerms terms() const;

  /// Of a persistent session: all that the broker had for us before this time has come.
  Time heard_until() const;

  /// Each of these is false if the time ran out first.
  bool wait_until_up(Duration timeout);
  /// Once true, the next publish() finds room. For a publisher that must lose nothing.
  bool wait_for_room(Duration timeout);
  /// Waits until the backlog is empty.
  bool flush(Duration timeout);

  /// Flushes while connected, then disconnects for good. Does not wait for an absent broker.
  /// False if messages were left unsent. Nothing is acknowledged once it has returned, so one more
  /// drain() gives all that the broker takes as delivered.
  bool close(Duration timeout);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace twind::ingest
