#include "ingest/mqtt/session.hpp"

#include <spdlog/spdlog.h>

namespace twind {
namespace {

using namespace std::chrono_literals;
using Call = PahoClient::Call;

// After a second of silence Paho's receiver sleeps for 100 ms, and its sender can miss a wake-up
// and hold a message for a second. A message to ourselves cures the one and bounds the other.
constexpr auto kHeartbeatPeriod = 500ms;

std::vector<std::string> left_in_session(LinkState& state) {
  if (!state.options.persistent) return {};
  const std::lock_guard lock(state.mutex);
  return {state.stale.begin(), state.stale.end()};
}

}  // namespace

MqttSession::MqttSession(LinkState& state, PahoClient& client)
    : state_(state),
      client_(client),
      subscriptions_(client, state.options.heartbeat_topic, left_in_session(state)) {}

std::optional<std::string> MqttSession::run() {
  state_.update([&] {
    state_.version = client_.version();
    state_.broker_absent = false;
    state_.filters_changed = true;
  });
  do {
    if (auto loss = client_.loss()) failure_ = std::move(loss);
    settle(0);
    settle(1);
    if (failure_) break;
    keep_time();
    subscribe();
    // Messages wait for the subscriptions, or the reply to one could be missed.
    if (up_ || subscriptions_.answered()) send();
  } while (state_.rest_until(next_beat_));

  if (!failure_) client_.disconnect();
  state_.update([&] {
    state_.outbox.rewind();
    state_.version = 0;
    state_.up = false;
  });
  return failure_;
}

void MqttSession::subscribe() {
  {
    const std::lock_guard lock(state_.mutex);
    if (std::exchange(state_.filters_changed, false)) subscriptions_.want(state_.filters);
  }
  if (!subscriptions_.advance()) failure_ = "a subscription went unanswered";
  if (up_ || failure_ || !subscriptions_.complete()) return;
  up_ = true;
  state_.update([&] {
    state_.up = true;
    state_.came_up = true;
    state_.wake_owner();
  });
}

void MqttSession::settle(int qos) {
  const Call call = qos == 0 ? Call::publish_qos0 : Call::publish_qos1;
  while (const auto answer = client_.take_answer(call)) {
    if (answer->code < 0) {
      if (!failure_) failure_ = "a message could not be sent";
      return;
    }
    const bool refused = answer->code > 0;
    if (refused && message_refused_.is_due()) {
      spdlog::warn("the broker refuses some messages ({}); check its access rules and size limit",
                   answer->text);
    }
    state_.update([&] { state_.outbox.settle(qos, refused); });
  }
}

void MqttSession::send() {
  std::vector<Message> batch;
  const std::size_t window = client_.receive_maximum();
  state_.update([&] {
    while (auto message = state_.outbox.next(window)) batch.push_back(std::move(*message));
  });
  for (Message& message : batch) client_.publish(std::move(message));
}

void MqttSession::keep_time() {
  const auto now = Clock::now();
  if (now < next_beat_) return;
  next_beat_ = now + kHeartbeatPeriod;
  if (!state_.options.heartbeat_topic.empty()) client_.send_heartbeat();
}

}  // namespace twind
