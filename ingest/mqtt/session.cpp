#include "ingest/mqtt/session.hpp"

#include <spdlog/spdlog.h>

#include "sim_core/text.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;
using Call = PahoClient::Call;

// After a second of silence Paho's receiver sleeps for 100 ms, and its sender can miss a wake-up
// and hold a message for a second. A message to ourselves cures the one and bounds the other.
constexpr auto kHeartbeatPeriod = 500ms;
constexpr auto kSubscribeAgainAfter = 5s;
constexpr std::size_t kMostSubscriptionsInFlight = 16;

}  // namespace

MqttSession::MqttSession(LinkState& state, PahoClient& client)
    : state_(state),
      client_(client),
      to_ask_(state.options.filters.begin(), state.options.filters.end()) {
  if (!state.options.heartbeat_topic.empty()) to_ask_.push_back(state.options.heartbeat_topic);
}

std::optional<std::string> MqttSession::run() {
  state_.update([&] {
    state_.version = client_.version();
    state_.broker_absent = false;
  });
  do {
    if (auto loss = client_.loss()) failure_ = std::move(loss);
    settle(0);
    settle(1);
    if (failure_) break;
    keep_time();
    subscribe();
    // Messages wait for the subscriptions, or the reply to one could be missed.
    if (all_answered_) send();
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
  while (const auto answer = client_.take_answer(Call::subscribe)) {
    note_subscription(asked_.front(), *answer);
    asked_.pop_front();
  }
  for (; !to_ask_.empty() && asked_.size() < kMostSubscriptionsInFlight; to_ask_.pop_front()) {
    client_.subscribe(asked_.emplace_back(std::move(to_ask_.front())));
  }
  if (!asked_.empty() || failure_) return;
  all_answered_ = true;
  if (up_ || !refused_.empty()) return;
  up_ = true;
  state_.update([&] {
    state_.up = true;
    state_.came_up = true;
    state_.wake_owner();
  });
}

void MqttSession::note_subscription(const std::string& filter, const BrokerAnswer& answer) {
  if (answer.code == 0) return;
  if (answer.code < 0) {
    failure_ = "a subscription went unanswered";
  } else if (filter == state_.options.heartbeat_topic) {
    spdlog::warn(
        "the broker refused the heartbeat on {} ({}); allow it, or sparse messages may be "
        "up to 100 ms late",
        in_quotes(filter), answer.text);
  } else {
    refused_.push_back(filter);
    next_asking_ = Clock::now() + kSubscribeAgainAfter;
    if (!subscription_refused_.is_due()) return;
    spdlog::error(
        "the broker refused the subscription to {} ({}); let this client read it in the "
        "broker's access rules. Still asking",
        in_quotes(filter), answer.text);
  }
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
  if (now < next_asking_) return;
  to_ask_.insert(to_ask_.end(), refused_.begin(), refused_.end());
  refused_.clear();
}

}  // namespace twind
