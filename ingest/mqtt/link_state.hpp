#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "ingest/mqtt/address.hpp"
#include "ingest/mqtt/link.hpp"
#include "ingest/mqtt/mailboxes.hpp"

namespace twind {

/// What a link's owner, its own thread and Paho's threads share. Paho holds its global lock
/// during a callback, so nobody may call Paho while holding `mutex`.
struct LinkState {
  LinkState(LinkOptions link_options, BrokerAddress broker)
      : options(std::move(link_options)), address(std::move(broker)) {}

  /// Applies a change under the lock, and tells those who wait on the link.
  template <typename Change>
  void update(const Change& change) {
    const std::lock_guard lock(mutex);
    change();
    changed.notify_all();
  }

  /// Takes a message from Paho's thread, without waiting for the owner.
  void receive(Message message);
  /// Needs the lock held.
  void wake_owner();
  /// Tells the link's thread that it has something to do.
  void poke();
  /// Rests the link's thread until it is poked or the deadline comes. False once it must stop.
  bool rest_until(std::chrono::steady_clock::time_point deadline);

  const LinkOptions options;
  const BrokerAddress address;

  std::mutex mutex;                 ///< Guards all below.
  std::condition_variable changed;  ///< The owner waits on this.
  std::condition_variable work;     ///< The link's thread waits on this.
  MqttInbox messages{kInboxLimit};
  MqttInbox requests{kRequestInboxLimit};
  MqttOutbox outbox;
  int version = 0;  ///< Of the connection; 0 without one.
  bool up = false;
  bool came_up = false;
  bool broker_absent = false;  ///< The last attempt to connect failed.
  bool owner_woken = false;
  bool poked = false;
  bool stopping = false;
};

}  // namespace twind
