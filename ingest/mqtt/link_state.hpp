#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <set>
#include <utility>

#include "ingest/mqtt/address.hpp"
#include "ingest/mqtt/link.hpp"
#include "ingest/mqtt/mailboxes.hpp"
#include "ingest/mqtt/offline_queue.hpp"

namespace twind::ingest {

/// What a link's owner, its own thread and Paho's threads share. Paho holds its global lock
/// during a callback, so nobody may call Paho while holding `mutex`.
struct LinkState {
  LinkState(LinkOptions link_options, std::vector<BrokerAddress> brokers);

  /// Applies a change under the lock, and tells those who wait on the link.
  template <typename Change>
  void update(const Change& change) {
    const std::lock_guard lock(mutex);
    change();
    changed.notify_all();
  }

  /// Takes a message from Paho's thread. Only a persistent session ever waits for the owner.
  void receive(Message&& message);
  /// Takes these filters in place of the present ones.
  void set_filters(std::vector<std::string> wanted);
  /// Needs the lock held.
  void wake_owner();
  /// Tells the link's thread that it has something to do.
  void poke();
  /// Rests the link's thread until it is poked or the deadline comes. False once it must stop.
  bool rest_until(std::chrono::steady_clock::time_point deadline);

  const LinkOptions options;
  const std::vector<BrokerAddress> addresses;
  std::atomic<bool> in_bulk = false;

  std::mutex mutex;                 ///< Guards all below.
  std::condition_variable changed;  ///< The owner waits on this.
  std::condition_variable work;     ///< The link's thread waits on this.
  MqttInbox messages{kInboxLimit};
  MqttInbox requests{kRequestInboxLimit};
  MqttOutbox outbox;
  OfflineQueue offline_queue;
  std::vector<std::string> filters;  ///< Sorted.
  std::set<std::string> stale;       ///< Once wanted, so a persistent session may still hold them.
  bool filters_changed = false;
  BrokerTerms terms = options.terms;
  bool connected = false;
  bool up = false;
  bool came_up = false;
  bool broker_absent = false;  ///< The last attempt failed at every broker.
  bool owner_stalled = false;  ///< A message has waited in vain since the last drain.
  bool owner_woken = false;
  bool owner_polls = false;  ///< It will come for `messages` without being woken.
  bool poked = false;
  bool stopping = false;
  bool finished = false;  ///< Paho is gone, so nothing more arrives.
};

}  // namespace twind::ingest
