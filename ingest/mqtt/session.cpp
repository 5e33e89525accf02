#include "ingest/mqtt/session.hpp"

#include <algorithm>
#include <random>

#include <spdlog/spdlog.h>

#include "ingest/mqtt/reasons.hpp"
#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;
using Call = PahoClient::Call;

constexpr auto kLongestRest = 1s;

std::vector<std::string> left_in_session(LinkState& state) {
  if (!state.options.persistent) return {};
  const std::lock_guard lock(state.mutex);
  return {state.stale.begin(), state.stale.end()};
}

}  // namespace

MqttSession::MqttSession(LinkState& state, PahoClient& client, BrokerPolicy& policy)
    : state_(state),
      client_(client),
      policy_(policy),
      subscriptions_(client, policy, left_in_session(state)) {}

std::optional<BrokerAnswer> MqttSession::run() {
  state_.update([&] {
    state_.connected = true;
    state_.terms = client_.terms();
    state_.broker_absent = false;
    state_.filters_changed = true;
    state_.offline_queue.connected(std::chrono::system_clock::now(), client_.session_present(),
                                   state_.terms.longest_silence());
  });
  send_marker();
  do {
    now_ = Clock::now();
    if (auto loss = client_.loss()) failure_ = std::move(loss);
    settle(0);
    settle(1);
    settle_marker();
    if (failure_) break;
    {
      const std::lock_guard lock(state_.mutex);
      state_.offline_queue.still_connected(std::chrono::system_clock::now());
    }
    subscribe();
    // Messages wait for the subscriptions, or the reply to one could be missed.
    if (up_ || subscriptions_.answered()) send();
  } while (state_.rest_until(next_turn()));

  if (!failure_) {
    say_goodbye();
  } else {
    if (auto loss = client_.loss()) failure_ = std::move(loss);  // It may know the reason by now.
    const bool subscribing = subscriptions_.note_break();
    if (!subscribing && mqtt_reason::is_throttling(failure_->code)) slow_down();
  }
  state_.update([&] {
    state_.outbox.rewind();
    state_.connected = false;
    state_.up = false;
  });
  return failure_;
}

// It goes before all else, since what others publish until then counts as queued.
void MqttSession::send_marker() {
  const std::string& topic = state_.options.marker_topic;
  std::unique_lock lock(state_.mutex);
  const bool heard = client_.terms().wildcards || std::ranges::binary_search(state_.filters, topic);
  // At QoS 0 it could overtake the queue.
  if (topic.empty() || !heard || client_.terms().max_qos == 0) {
    return state_.offline_queue.expect_no_marker();
  }
  if (!state_.offline_queue.take_turn_to_mark()) return;
  std::random_device random;
  const std::string token = fmt::format("{:08x}{:08x}", random(), random());
  Message marker{.topic = topic, .payload = state_.options.marker_payload(token), .qos = 1};
  state_.offline_queue.expect(marker);
  lock.unlock();
  policy_.publishes.spend(Clock::now());
  marker_unanswered_ = true;
  client_.publish(std::move(marker), Call::marker);
}

void MqttSession::settle_marker() {
  if (!marker_unanswered_) return;
  const auto answer = client_.take_answer(Call::marker);
  if (!answer) return;
  marker_unanswered_ = false;
  if (answer->code != mqtt_reason::kNotAuthorized) return;
  state_.update([&] { state_.offline_queue.expect_no_marker(); });
}

void MqttSession::subscribe() {
  {
    const std::lock_guard lock(state_.mutex);
    if (std::exchange(state_.filters_changed, false)) subscriptions_.want(state_.filters);
  }
  if (!subscriptions_.advance(now_)) failure_ = {0, "a subscription went unanswered"};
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
      if (!failure_) failure_ = {0, "a message could not be sent"};
      return;
    }
    if (qos == 1 && mqtt_reason::is_throttling(answer->code) && slow_down()) {
      state_.update([&] { state_.outbox.put_off(); });
      continue;
    }
    const bool refused = answer->code > 0;
    std::string topic;
    state_.update([&] {
      if (refused && qos == 1)
        topic = " to " + in_quotes(state_.outbox.oldest_unacknowledged().topic);
      state_.outbox.settle(qos, refused);
    });
    if (refused && message_refused_.is_due()) {
      spdlog::warn("the broker refuses messages{} ({}); check its access rules and limits", topic,
                   answer->text);
    }
  }
}

void MqttSession::send() {
  const std::size_t window = client_.terms().receive_maximum - (marker_unanswered_ ? 1 : 0);
  std::vector<Message> batch;
  state_.update([&] {
    while (policy_.publishes.allows(now_)) {
      std::optional<Message> message = state_.outbox.next(window);
      if (!message) return;
      policy_.publishes.spend(now_);
      batch.push_back(std::move(*message));
    }
  });
  for (Message& message : batch) client_.publish(std::move(message));
}

bool MqttSession::slow_down() {
  if (!policy_.publishes.slow_down(now_)) return false;
  if (policy_.throttled.is_due()) {
    spdlog::warn(
        "the broker throttles this client, which slows to {:.3g} messages a second; give "
        "its limit in --max-publish-rate",
        policy_.publishes.rate());
  }
  return true;
}

// The owner's last word may be among what is left unsent, so the will stands in for it.
void MqttSession::say_goodbye() {
  bool unsent = false;
  state_.update([&] { unsent = state_.outbox.backlog() > 0; });
  if (const std::optional<Message>& will = client_.will(); unsent && will) client_.publish(*will);
  client_.disconnect();
}

MqttSession::Clock::time_point MqttSession::next_turn() const {
  Clock::time_point turn = now_ + kLongestRest;
  for (const RateLimiter* pace : {&policy_.publishes, &policy_.subscribes}) {
    if (!pace->allows(now_)) turn = std::min(turn, pace->next());
  }
  return turn;
}

}  // namespace twind::ingest
