#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ingest/message.hpp"
#include "ingest/mqtt/broker_terms.hpp"

namespace twind::ingest {

struct BrokerAddress;
struct LinkState;

inline constexpr int kMqtt5 = 5;
inline constexpr int kMqtt311 = 4;

/// How a call to the broker ended.
struct BrokerAnswer {
  /// 0 if it succeeded, the broker's code if it refused, and negative if it never answered.
  int code = 0;
  std::string text{};
};

/// Paho, for the life of one connection. A new client for each attempt means that nothing stale
/// is sent, and that Paho's own reconnecting, which cannot change version, stays off.
///
/// Calls return at once. Each kind finishes in order, and pokes the link's thread when it does.
class PahoClient {
 public:
  enum class Call { connect, subscribe, unsubscribe, publish_qos0, publish_qos1, marker };

  /// Starts connecting.
  PahoClient(LinkState& state, const BrokerAddress& address, int version, const BrokerTerms& terms);
  ~PahoClient();
  PahoClient(const PahoClient&) = delete;
  PahoClient& operator=(const PahoClient&) = delete;

  int version() const;

  /// The answer is a refusal if any of the filters is refused. They have one subscription_id_of().
  void subscribe(const std::vector<std::string>& filters);
  void unsubscribe(const std::vector<std::string>& filters);
  void publish(Message message);
  /// The same, but the answer comes as that of `call`.
  void publish(Message message, Call call);
  /// Says goodbye, so that the will is not published. Waits briefly for that to go out.
  void disconnect();

  /// The answer to the oldest call of this kind, once, when it has come.
  std::optional<BrokerAnswer> take_answer(Call call);
  /// Those given, as narrowed by the broker's answer to the connect.
  const BrokerTerms& terms() const;
  /// Whether the broker had a session for us.
  bool session_present() const;
  /// Why the connection is gone, if it is. The code is 0 if the broker gave none.
  std::optional<BrokerAnswer> loss() const;

  /// That of this connection.
  const std::optional<Message>& will() const { return will_; }

 private:
  std::optional<Message> will_;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace twind::ingest
