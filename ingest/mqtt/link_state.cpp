#include "ingest/mqtt/link_state.hpp"

#include <algorithm>

namespace twind::ingest {

LinkState::LinkState(LinkOptions link_options, std::vector<BrokerAddress> brokers)
    : options(std::move(link_options)),
      addresses(std::move(brokers)),
      offline_queue(options.last_connected.value_or(std::chrono::system_clock::now() -
                                                    options.terms.session_expiry)),
      stale(options.stale_filters.begin(), options.stale_filters.end()) {
  set_filters(options.filters);
}

void LinkState::set_filters(std::vector<std::string> wanted) {
  // A filter asked for twice would bring its retained messages twice.
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());
  const std::lock_guard lock(mutex);
  std::ranges::set_difference(filters, wanted, std::inserter(stale, stale.end()));
  for (const std::string& filter : wanted) stale.erase(filter);
  filters = std::move(wanted);
  filters_changed = true;
}

void LinkState::receive(Message&& message) {
  MqttInbox& inbox = options.is_request && options.is_request(message.topic) ? requests : messages;
  std::unique_lock lock(mutex);
  message.queued = offline_queue.queued(message);
  // Paho acknowledges when this returns, and reads no more until then, so the broker keeps the
  // rest. Paho sends nothing either, which is why a flood of requests may not hold it up.
  const bool precious = options.persistent && message.qos > 0 && &inbox == &messages;
  if (precious && !owner_stalled && inbox.is_too_full_for(message)) {
    offline_queue.hold();
    owner_stalled = !changed.wait_for(lock, kLongestInboxWait,
                                      [&] { return stopping || !inbox.is_too_full_for(message); });
    offline_queue.release(std::chrono::system_clock::now());
  }
  if (precious && stopping) {
    inbox.force(std::move(message));  // For as long as the goodbye takes.
  } else {
    inbox.push(std::move(message));
  }
  if (&inbox == &requests || !owner_polls) wake_owner();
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

}  // namespace twind::ingest
