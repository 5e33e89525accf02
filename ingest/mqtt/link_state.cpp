#include "ingest/mqtt/link_state.hpp"

namespace twind {

void LinkState::receive(Message message) {
  if (message.topic == options.heartbeat_topic) return;
  MqttInbox& inbox = options.is_request && options.is_request(message.topic) ? requests : messages;
  const std::lock_guard lock(mutex);
  inbox.push(std::move(message));
  wake_owner();
}

void LinkState::wake_owner() {
  if (stopping || std::exchange(owner_woken, true)) return;
  if (options.wake) options.wake();
}

void LinkState::poke() {
  {
    const std::lock_guard lock(mutex);
    poked = true;
  }
  work.notify_one();
}

bool LinkState::rest_until(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex);
  work.wait_until(lock, deadline, [&] { return poked || stopping; });
  poked = false;
  return !stopping;
}

}  // namespace twind
