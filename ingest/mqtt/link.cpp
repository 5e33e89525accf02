#include "ingest/mqtt/link.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <thread>

#include <fmt/core.h>
#include <unistd.h>

#include "ingest/mqtt/connector.hpp"
#include "ingest/mqtt/probe.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

constexpr Duration kLastFlush = std::chrono::seconds(1);
constexpr std::size_t kLongestPassword = 65535;

void check_tls_file(std::string_view flag, const std::string& path, const BrokerAddress& address) {
  if (path.empty()) return;
  if (!address.tls) {  // Paho would ignore the file and connect in plain text.
    throw InputError(fmt::format("{} is given, but {} is not encrypted; use mqtts:// or wss://",
                                 flag, address.shown()));
  }
  if (access(path.c_str(), R_OK) != 0 || std::filesystem::is_directory(path)) {
    throw InputError(
        fmt::format("{}: cannot read {}; name a readable PEM file", flag, in_quotes(path)));
  }
}

void check_login(const LinkOptions& options, const BrokerAddress& address) {
  check_tls_file("--cafile", options.cafile, address);
  check_tls_file("--cert", options.cert, address);
  check_tls_file("--key", options.key, address);
  if (!options.key.empty() && options.cert.empty()) {
    throw InputError("--key is given without its certificate; add --cert");
  }
  if (!options.password.empty() && options.username.empty()) {
    throw InputError("a password is given without a user name; add --username");
  }
  if (options.password.size() > kLongestPassword) {
    throw InputError("the password is longer than MQTT's 65535 bytes; check --password-file");
  }
  for (const std::string& name : {options.client_id, options.username}) {
    if (is_mqtt_string(name)) continue;
    throw InputError(fmt::format("MQTT cannot carry the name {}; use plain text", in_quotes(name)));
  }
}

void check_own_topic(const std::string& topic) {
  if (can_publish_to(topic)) return;
  throw InputError(
      fmt::format("cannot publish to {}; use plain text without + or #", in_quotes(topic)));
}

std::vector<BrokerAddress> addresses_of(const LinkOptions& options) {
  if (options.brokers.empty()) return {parse_broker_url(options.broker)};
  // A list that was split at a comma in a password must not have its first half quoted.
  for (const std::string& url : options.brokers) {
    if (url.find('@') != std::string::npos) parse_broker_url(url);
  }
  std::vector<BrokerAddress> addresses;
  std::ranges::transform(options.brokers, std::back_inserter(addresses), parse_broker_url);
  return addresses;
}

void check_filters(const std::vector<std::string>& filters) {
  for (const std::string& filter : filters) {
    if (can_subscribe_to(filter)) continue;
    throw InputError(
        fmt::format("cannot subscribe to {}; use plain text, with + as a whole level and # as the "
                    "whole last one",
                    in_quotes(filter)));
  }
}

LinkOptions prepared(LinkOptions options, const std::vector<BrokerAddress>& addresses) {
  for (const BrokerAddress& address : addresses) check_login(options, address);
  check_tls_contents(options);
  if (options.will) check_own_topic(options.will->topic);
  if (!options.marker_topic.empty()) check_own_topic(options.marker_topic);
  check_filters(options.filters);
  check_filters(options.stale_filters);
  if (options.client_id.empty()) {
    std::random_device random;
    options.client_id = fmt::format("twind{:08x}{:08x}", random(), random());
  }
  return options;
}

}  // namespace

class MqttLink::Impl : public LinkState {
 public:
  using LinkState::LinkState;

  /// Whether the condition came to hold in time. A closed link does not wait.
  template <typename Condition>
  bool wait(Duration timeout, const Condition& condition) {
    std::unique_lock lock(mutex);
    changed.wait_for(lock, std::min(timeout, kLongestDuration),
                     [&] { return stopping || condition(); });
    return condition();
  }

  // Last, so that it starts after the state is made and is joined before that goes.
  std::jthread thread{[this] { stay_connected(*this); }};
};

MqttLink::MqttLink(LinkOptions options) {
  const std::vector<BrokerAddress> addresses = addresses_of(options);
  if (std::ranges::none_of(addresses, &BrokerAddress::websocket)) {
    // Paho would send even plain MQTT to localhost through a web proxy, and has no option not to.
    unsetenv("http_proxy");
    unsetenv("https_proxy");
  }
  impl_ = std::make_unique<Impl>(prepared(std::move(options), addresses), addresses);
}

MqttLink::~MqttLink() { close(kLastFlush); }

Arrivals MqttLink::drain(bool with_messages, bool polling) {
  const std::lock_guard lock(impl_->mutex);
  impl_->owner_woken = false;
  impl_->owner_polls = polling && with_messages && !impl_->messages.empty();
  if (with_messages) {
    impl_->owner_stalled = false;
    impl_->changed.notify_all();
  }
  return {.messages = with_messages ? impl_->messages.take() : std::vector<Message>(),
          .requests = impl_->requests.take(),
          .overflow = impl_->messages.take_overflow(),
          .request_overflow = impl_->requests.take_overflow(),
          .came_up = std::exchange(impl_->came_up, false)};
}

void MqttLink::read_in_bulk(bool on) { impl_->in_bulk = on; }

void MqttLink::resubscribe(std::vector<std::string> filters) {
  check_filters(filters);
  impl_->set_filters(std::move(filters));
  impl_->poke();
}

bool MqttLink::publish(Message message) {
  {
    const std::lock_guard lock(impl_->mutex);
    if (message.topic == impl_->options.marker_topic) impl_->offline_queue.expect(message);
    if (!impl_->outbox.push(std::move(message))) return false;
  }
  impl_->poke();
  return true;
}

std::size_t MqttLink::backlog() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->outbox.backlog();
}

std::uint64_t MqttLink::dropped() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->outbox.dropped();
}

bool MqttLink::is_up() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->up;
}

BrokerTerms MqttLink::terms() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->terms;
}

Time MqttLink::heard_until() const {
  const std::lock_guard lock(impl_->mutex);
  return impl_->offline_queue.since();
}

bool MqttLink::wait_until_up(Duration timeout) {
  return impl_->wait(timeout, [&] { return impl_->up; });
}

bool MqttLink::wait_for_room(Duration timeout) {
  return impl_->wait(timeout, [&] { return impl_->outbox.has_room(); });
}

bool MqttLink::flush(Duration timeout) {
  return impl_->wait(timeout, [&] { return impl_->outbox.backlog() == 0; });
}

bool MqttLink::close(Duration timeout) {
  impl_->wait(timeout, [&] { return impl_->outbox.backlog() == 0 || impl_->broker_absent; });
  std::unique_lock lock(impl_->mutex);
  const bool flushed = impl_->outbox.backlog() == 0;
  impl_->stopping = true;
  impl_->work.notify_all();
  impl_->changed.notify_all();
  // The goodbye has a time limit. Only a persistent session can deliver while it connects.
  impl_->changed.wait(
      lock, [&] { return impl_->finished || (!impl_->connected && !impl_->options.persistent); });
  return flushed;
}

}  // namespace twind::ingest
