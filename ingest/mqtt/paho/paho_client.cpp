#include "ingest/mqtt/paho/paho_client.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include <fmt/core.h>
#include <mqtt/async_client.h>

#include "ingest/mqtt/copy_detector.hpp"
#include "ingest/mqtt/link_state.hpp"
#include "ingest/mqtt/paho/fast_path.hpp"
#include "ingest/mqtt/paho/short_sleep.hpp"
#include "ingest/mqtt/paho/socket_options.hpp"
#include "ingest/mqtt/reasons.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;

constexpr auto kGoodbyeTimeout = 1500ms;
constexpr int kUnavailableIn311 = 3;

// By default Paho notes each of its calls in a ring that nobody reads. Destroying the last client
// frees that ring while its threads, which it does not join, may still be writing there.
void silence_trace() {
  static std::once_flag once;
  std::call_once(once, MQTTAsync_setTraceLevel, MQTTASYNC_TRACE_ERROR);
}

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

mqtt::connect_options connect_options(const LinkOptions& options,
                                      const std::optional<Message>& will, bool tls, int version,
                                      const BrokerTerms& terms) {
  mqtt::connect_options connect;
  connect.set_mqtt_version(version);  // The create options alone would leave it at 3.1.1.
  connect.set_clean_session(version != kMqtt5 && !options.persistent);
  connect.set_clean_start(version == kMqtt5 && !options.persistent);
  if (version == kMqtt5 && options.persistent) {
    connect.set_properties({{mqtt::property::SESSION_EXPIRY_INTERVAL,
                             static_cast<int>(terms.session_expiry.count())}});
  }
  connect.set_keep_alive_interval(terms.keep_alive);
  if (!options.username.empty()) connect.set_user_name(options.username);
  if (!options.password.empty()) connect.set_password(options.password);
  if (will) {
    connect.set_will_message(mqtt::message(will->topic, will->payload,
                                           std::min(will->qos, terms.max_qos),
                                           will->retained && terms.retain));
  }
  if (tls) connect.set_ssl(tls_options(options));
  return connect;
}

// Reading an absent property would throw.
template <typename Value>
Value property_or(const mqtt::properties& properties, mqtt::property::code code,
                  const Value& absent) {
  return properties.contains(code) ? mqtt::get<Value>(properties, code) : absent;
}

BrokerTerms narrowed(BrokerTerms terms, const mqtt::properties& connack) {
  using Code = mqtt::property::code;
  const auto available = [&](Code code) {
    return property_or<std::uint8_t>(connack, code, 1) != 0;
  };
  terms.retain = terms.retain && available(Code::RETAIN_AVAILABLE);
  terms.wildcards = terms.wildcards && available(Code::WILDCARD_SUBSCRIPTION_AVAILABLE);
  terms.subscription_ids =
      terms.subscription_ids && available(Code::SUBSCRIPTION_IDENTIFIERS_AVAILABLE);
  if (!available(Code::MAXIMUM_QOS)) terms.max_qos = 0;
  // For these three, 0 is no limit.
  if (const auto most = property_or<std::uint16_t>(connack, Code::RECEIVE_MAXIMUM, 0)) {
    terms.receive_maximum = std::min<std::size_t>(terms.receive_maximum, most);
  }
  if (const auto most = property_or<std::uint32_t>(connack, Code::MAXIMUM_PACKET_SIZE, 0)) {
    terms.largest_packet = std::min<std::size_t>(terms.largest_packet, most);
  }
  if (const auto most = property_or<std::uint16_t>(connack, Code::SERVER_KEEP_ALIVE, 0)) {
    terms.keep_alive = std::min(terms.keep_alive, std::chrono::seconds(most));
  }
  const std::chrono::seconds expiry(
      property_or<std::uint32_t>(connack, Code::SESSION_EXPIRY_INTERVAL, UINT32_MAX));
  terms.session_expiry = std::min(terms.session_expiry, expiry);
  return terms;
}

Publication from_paho(const mqtt::message& message) {
  const mqtt::properties& properties = message.get_properties();
  Message converted{
      .topic = message.get_topic(),
      .payload = message.get_payload_str(),
      .retained = message.is_retained(),
      .qos = message.get_qos(),
      .response_topic = property_or<std::string>(properties, mqtt::property::RESPONSE_TOPIC, {}),
      .correlation = property_or<std::string>(properties, mqtt::property::CORRELATION_DATA, {}),
      .arrival = std::chrono::system_clock::now()};
  return {std::move(converted),
          property_or<std::int32_t>(properties, mqtt::property::SUBSCRIPTION_IDENTIFIER, 0)};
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

BrokerAnswer refusal(int code) {
  if (code == kUnavailableIn311) return {code, "Server unavailable"};
  const std::string name = mqtt::exception::reason_code_str(code);
  return {code, name.empty() ? fmt::format("reason code {}", code) : name};
}

BrokerAnswer answer_of(const mqtt::exception& error) {
  const int reason = error.get_reason_code();
  if (reason >= mqtt::ReasonCode::UNSPECIFIED_ERROR) return refusal(reason);
  if (error.get_return_code() > 0) return refusal(error.get_return_code());  // From CONNACK.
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

  Impl(LinkState& link_state, const BrokerAddress& address, int mqtt_version,
       const BrokerTerms& stated)
      : state(link_state),
        version(mqtt_version),
        terms(stated),
        fast_path(version == kMqtt5, [this](Publication&& taken) { receive(std::move(taken)); }),
        client(paho_url(address), state.options.client_id, mqtt::create_options(version)) {
    client.set_message_callback(
        [this, websocket = address.websocket](const mqtt::const_message_ptr& message) {
          receive(from_paho(*message));
          if (message->get_qos() == 0 && !websocket && state.in_bulk) fast_path.open();
        });
    client.set_connected_handler([](const std::string&) { shorten_sleeps_of_this_thread(); });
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
    const mqtt::connect_response response = token.get_connect_response();
    session_present = response.is_session_present();
    terms = narrowed(terms, response.get_properties());
    if (version != kMqtt5) terms.subscription_ids = false;
  }

  LinkState& state;
  const int version;
  BrokerTerms terms;
  bool session_present = false;
  CopyDetector copies;  // Used on Paho's thread.
  FastPath fast_path;
  std::atomic<bool> lost = false;
  std::atomic<int> reason_lost = 0;
  std::map<Call, std::deque<Pending>> pending;
  mqtt::async_client client;  // Last, since its destructor still calls back.

 private:
  void on_success(const mqtt::token& /*token*/) override { state.poke(); }
  void on_failure(const mqtt::token& /*token*/) override { state.poke(); }

  void receive(Publication&& publication) {
    if (copies.is_copy(publication.message, publication.subscription_id)) return;
    state.receive(std::move(publication.message));
  }

  void lose(int reason) {
    if (reason != 0) reason_lost = reason;
    lost = true;
    state.poke();
  }
};

PahoClient::PahoClient(LinkState& state, const BrokerAddress& address, int version,
                       const BrokerTerms& terms)
    : will_(state.options.will) {
  silence_trace();
  set_socket_options_for(static_cast<std::uint16_t>(address.port));
  impl_ = std::make_unique<Impl>(state, address, version, terms);
  if (will_ && state.options.next_will) {
    will_->payload = state.options.next_will();
    state.update([&] { state.outbox.drop_waiting(); });
  }
  impl_->start(Call::connect, [&] {
    return impl_->client.connect(connect_options(state.options, will_, address.tls, version, terms),
                                 nullptr, *impl_);
  });
}

PahoClient::~PahoClient() = default;

int PahoClient::version() const { return impl_->version; }

void PahoClient::subscribe(const std::vector<std::string>& filters) {
  mqtt::properties properties;
  if (terms().subscription_ids) {
    properties.add({mqtt::property::SUBSCRIPTION_IDENTIFIER, subscription_id_of(filters[0])});
  }
  impl_->start(Call::subscribe, [&] {
    // Paho misreads the answer to a list of one.
    if (filters.size() == 1) {
      return impl_->client.subscribe(filters[0], 1, nullptr, *impl_, mqtt::subscribe_options(),
                                     properties);
    }
    return impl_->client.subscribe(mqtt::string_collection::create(filters),
                                   std::vector(filters.size(), 1), nullptr, *impl_, {}, properties);
  });
}

void PahoClient::unsubscribe(const std::vector<std::string>& filters) {
  impl_->start(Call::unsubscribe, [&] {
    return impl_->client.unsubscribe(mqtt::string_collection::create(filters), nullptr, *impl_);
  });
}

void PahoClient::publish(Message message) {
  const Call call = message.qos == 0 ? Call::publish_qos0 : Call::publish_qos1;
  publish(std::move(message), call);
}

void PahoClient::publish(Message message, Call call) {
  if (bytes_of(message) > terms().largest_message()) {  // The broker would hang up.
    impl_->answer_at_once(call, {mqtt_reason::kPacketTooLarge,
                                 fmt::format("{} bytes on {}, where it takes {}", bytes_of(message),
                                             in_quotes(message.topic), terms().largest_message())});
    return;
  }
  message.qos = std::min(message.qos, terms().max_qos);
  message.retained = message.retained && terms().retain;
  const mqtt::message_ptr converted = to_paho(std::move(message), version());
  impl_->start(call, [&] { return impl_->client.publish(converted, nullptr, *impl_); });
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

const BrokerTerms& PahoClient::terms() const { return impl_->terms; }

bool PahoClient::session_present() const { return impl_->session_present; }

std::optional<BrokerAnswer> PahoClient::loss() const {
  if (!impl_->lost) return std::nullopt;
  const int reason = impl_->reason_lost;
  return reason == 0 ? BrokerAnswer{0, "the connection closed, or went silent"} : refusal(reason);
}

}  // namespace twind::ingest
