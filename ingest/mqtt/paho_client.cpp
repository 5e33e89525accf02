#include "ingest/mqtt/paho_client.hpp"

#include <atomic>
#include <deque>
#include <filesystem>
#include <limits>
#include <map>

#include <fmt/core.h>
#include <mqtt/async_client.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "ingest/mqtt/link_state.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

constexpr auto kKeepAlive = 20s;
constexpr auto kGoodbyeTimeout = 1500ms;
constexpr std::size_t kMostHeartbeatsPending = 4;
constexpr std::size_t kMostPacketOverhead = 20;  // Header, lengths, id and property tags.
constexpr int kPacketTooLarge = 0x95;

std::string paho_url(const BrokerAddress& address) {
  if (address.websocket) return address.url();
  return fmt::format("{}://{}:{}", address.tls ? "ssl" : "tcp", address.host, address.port);
}

mqtt::ssl_options tls_options(const LinkOptions& options) {
  mqtt::ssl_options tls;
  if (!options.cafile.empty()) tls.set_trust_store(options.cafile);
  if (!options.cert.empty()) tls.set_key_store(options.cert);
  if (!options.key.empty()) tls.set_private_key(options.key);
  tls.set_enable_server_cert_auth(true);
  tls.set_verify(true);  // Without this the host name goes unchecked.
  return tls;
}

mqtt::connect_options connect_options(const LinkOptions& options, bool tls, int version) {
  mqtt::connect_options connect;
  connect.set_mqtt_version(version);  // The create options alone would leave it at 3.1.1.
  connect.set_clean_session(version != kMqtt5 && !options.persistent);
  connect.set_clean_start(version == kMqtt5 && !options.persistent);
  if (version == kMqtt5 && options.persistent) {
    connect.set_properties(
        {{mqtt::property::SESSION_EXPIRY_INTERVAL, static_cast<int>(kSessionExpiry.count())}});
  }
  connect.set_keep_alive_interval(kKeepAlive);
  if (!options.username.empty()) connect.set_user_name(options.username);
  if (!options.password.empty()) connect.set_password(options.password);
  if (const auto& will = options.will) {
    connect.set_will_message(
        mqtt::message(will->topic, will->payload, will->qos > 0 ? 1 : 0, will->retained));
  }
  if (tls) connect.set_ssl(tls_options(options));
  return connect;
}

// Paho leaves Nagle's algorithm on, which costs QoS 1 some 10 ms, and does not show its socket.
// So look for the sockets of this process whose peer has the broker's port.
void send_without_delay(int port) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    sockaddr_in6 peer{};  // An IPv4 address has its family and port in the same places.
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, reinterpret_cast<sockaddr*>(&peer), &size) != 0) continue;
    const bool internet = peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6;
    if (!internet || ntohs(peer.sin6_port) != port) continue;
    const int on = 1;
    setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
}

// Reading an absent property would throw.
template <typename Value>
Value property_or(const mqtt::properties& properties, mqtt::property::code code,
                  const Value& absent) {
  return properties.contains(code) ? mqtt::get<Value>(properties, code) : absent;
}

Message from_paho(const mqtt::message& message) {
  const mqtt::properties& properties = message.get_properties();
  return {
      .topic = message.get_topic(),
      .payload = message.get_payload_str(),
      .retained = message.is_retained(),
      .qos = message.get_qos(),
      .response_topic = property_or<std::string>(properties, mqtt::property::RESPONSE_TOPIC, {}),
      .correlation = property_or<std::string>(properties, mqtt::property::CORRELATION_DATA, {}),
      .arrival = std::chrono::system_clock::now()};
}

mqtt::message_ptr to_paho(Message message, int version) {
  auto result = mqtt::message::create(std::move(message.topic), std::move(message.payload),
                                      message.qos, message.retained);
  if (version != kMqtt5) return result;
  mqtt::properties properties;
  if (!message.response_topic.empty()) {
    properties.add({mqtt::property::RESPONSE_TOPIC, message.response_topic});
  }
  if (!message.correlation.empty()) {
    properties.add({mqtt::property::CORRELATION_DATA, message.correlation});
  }
  result->set_properties(properties);
  return result;
}

BrokerAnswer refusal(int code) { return {code, mqtt::exception::reason_code_str(code)}; }

BrokerAnswer answer_of(const mqtt::exception& error) {
  const int reason = error.get_reason_code();
  if (reason >= mqtt::ReasonCode::UNSPECIFIED_ERROR) return refusal(reason);
  // Paho also throws for harmless reasons, such as "no matching subscribers".
  return {error.get_return_code(), error.get_message()};
}

BrokerAnswer answer_to_subscribe(const mqtt::token& token) {
  const mqtt::subscribe_response response = token.get_subscribe_response();
  for (const int code : response.get_reason_codes()) {
    if (code >= mqtt::ReasonCode::UNSPECIFIED_ERROR) return refusal(code);
  }
  return {};
}

}  // namespace

class PahoClient::Impl : public mqtt::iaction_listener {
 public:
  /// A call that Paho has taken, or else the answer that it got at once.
  struct Pending {
    mqtt::token_ptr token{};
    BrokerAnswer answer{};
  };

  Impl(LinkState& link_state, const BrokerAddress& address, int mqtt_version)
      : state(link_state),
        port(address.port),
        version(mqtt_version),
        client(paho_url(address), state.options.client_id, mqtt::create_options(version)) {
    client.set_message_callback(
        [this](const mqtt::const_message_ptr& message) { state.receive(from_paho(*message)); });
    client.set_connection_lost_handler([this](const std::string&) { lose(0); });
    client.set_disconnected_handler(
        [this](const mqtt::properties&, mqtt::ReasonCode reason) { lose(reason); });
  }

  /// Paho throws when the connection is gone or its buffer is full.
  template <typename Action>
  void start(Call call, const Action& action) {
    try {
      pending[call].push_back({.token = action()});
    } catch (const mqtt::exception& error) {
      answer_at_once(call, answer_of(error));
    }
  }

  void answer_at_once(Call call, BrokerAnswer answer) {
    pending[call].push_back({.answer = std::move(answer)});
    state.poke();
  }

  void note_connected(const mqtt::token& token) {
    send_without_delay(port);
    const mqtt::connect_response response = token.get_connect_response();
    const mqtt::properties& limits = response.get_properties();
    receive_maximum = property_or(limits, mqtt::property::RECEIVE_MAXIMUM, receive_maximum);
    largest_packet = property_or(limits, mqtt::property::MAXIMUM_PACKET_SIZE, largest_packet);
  }

  LinkState& state;
  const int port;
  const int version;
  std::uint16_t receive_maximum = std::numeric_limits<std::uint16_t>::max();
  std::uint32_t largest_packet = std::numeric_limits<std::uint32_t>::max();
  std::atomic<bool> lost = false;
  std::atomic<int> reason_lost = 0;
  std::map<Call, std::deque<Pending>> pending;
  mqtt::async_client client;  // Last, since its destructor still calls back.

 private:
  void on_success(const mqtt::token& /*token*/) override { state.poke(); }
  void on_failure(const mqtt::token& /*token*/) override { state.poke(); }

  void lose(int reason) {
    if (reason != 0) reason_lost = reason;
    lost = true;
    state.poke();
  }
};

PahoClient::PahoClient(LinkState& state, const BrokerAddress& address, int version)
    : impl_(std::make_unique<Impl>(state, address, version)) {
  impl_->start(Call::connect, [&] {
    return impl_->client.connect(connect_options(state.options, address.tls, version), nullptr,
                                 *impl_);
  });
}

PahoClient::~PahoClient() = default;

int PahoClient::version() const { return impl_->version; }

void PahoClient::subscribe(const std::vector<std::string>& filters) {
  impl_->start(Call::subscribe, [&] {
    // Paho misreads the answer to a list of one.
    if (filters.size() == 1) return impl_->client.subscribe(filters[0], 1, nullptr, *impl_);
    return impl_->client.subscribe(mqtt::string_collection::create(filters),
                                   std::vector(filters.size(), 1), nullptr, *impl_);
  });
}

void PahoClient::unsubscribe(const std::vector<std::string>& filters) {
  impl_->start(Call::unsubscribe, [&] {
    return impl_->client.unsubscribe(mqtt::string_collection::create(filters), nullptr, *impl_);
  });
}

void PahoClient::publish(Message message) {
  const Call call = message.qos == 0 ? Call::publish_qos0 : Call::publish_qos1;
  if (bytes_of(message) + kMostPacketOverhead > impl_->largest_packet) {
    impl_->answer_at_once(call, refusal(kPacketTooLarge));  // The broker would hang up.
    return;
  }
  const mqtt::message_ptr converted = to_paho(std::move(message), version());
  impl_->start(call, [&] { return impl_->client.publish(converted, nullptr, *impl_); });
}

void PahoClient::send_heartbeat() {
  while (take_answer(Call::heartbeat)) {
  }
  if (impl_->pending[Call::heartbeat].size() >= kMostHeartbeatsPending) return;
  const auto beat = to_paho({.topic = impl_->state.options.heartbeat_topic}, version());
  impl_->start(Call::heartbeat, [&] { return impl_->client.publish(beat); });
}

void PahoClient::disconnect() {
  try {
    impl_->client.disconnect()->wait_for(kGoodbyeTimeout);
  } catch (const mqtt::exception&) {
    impl_->lost = true;
  }
}

std::optional<BrokerAnswer> PahoClient::take_answer(Call call) {
  auto& pending = impl_->pending[call];
  if (pending.empty()) return std::nullopt;
  BrokerAnswer answer = pending.front().answer;
  if (const mqtt::token_ptr& token = pending.front().token) {
    try {
      if (!token->try_wait()) return std::nullopt;
      if (call == Call::connect) impl_->note_connected(*token);
      if (call == Call::subscribe) answer = answer_to_subscribe(*token);
    } catch (const mqtt::exception& error) {
      answer = answer_of(error);
    }
  }
  pending.pop_front();
  return answer;
}

std::size_t PahoClient::receive_maximum() const { return impl_->receive_maximum; }

std::size_t PahoClient::largest_packet() const { return impl_->largest_packet; }

std::optional<std::string> PahoClient::loss() const {
  if (!impl_->lost) return std::nullopt;
  const int reason = impl_->reason_lost;
  return reason == 0 ? "the connection closed" : refusal(reason).text;
}

}  // namespace twind
