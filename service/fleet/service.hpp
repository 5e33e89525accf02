#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ingest/sparkplug/network.hpp"
#include "service/fleet/fleet.hpp"
#include "service/fleet/host.hpp"
#include "service/fleet/shard.hpp"
#include "service/fleet/subscription_index.hpp"
#include "service/forecast/forecaster.hpp"
#include "service/requests/request_handler.hpp"
#include "service/twin/counts.hpp"
#include "service/wire/publisher.hpp"
#include "service/wire/topics.hpp"

namespace twind::service {

using TwinSpecs = std::vector<std::shared_ptr<const TwinSpec>>;

/// Every twin of one process, with no I/O: it is handed messages, and hands back its next deadline.
class Service {
 public:
  /// Throws InputError if two specs name the same twin. `host` must outlive the service.
  Service(TwinSpecs specs, Topics topics, Host& host, Shard shard = {});

  /// As RequestHandler::allow_set.
  void allow_set() { handler_.allow_set(); }

  /// How long a twin sets aside what an edit drops.
  void keep_for(Duration keep) { keep_ = keep; }

  /// The filters for signals and requests, none covered by another. For a broker that takes no
  /// `wildcards`, the id of each listed twin is spelled out.
  std::vector<std::string> subscriptions(bool wildcards = true) const;

  /// Has a twin go on from what an earlier process knew. Call it before launch().
  void recall(Snapshot snapshot);

  /// Shows the host every twin, and starts those that run by their own events. A live host calls
  /// it once, before any message.
  void launch() { fleet_.launch_all(); }

  /// Goes on under other files, each twin with what still applies to it. Throws as the constructor
  /// does, and has then changed nothing.
  void reload(TwinSpecs specs);

  /// Publishes every twin's info and state, and asks Sparkplug nodes for their births. Call it each
  /// time the subscriptions are granted.
  void introduce() {
    seek_births();
    fleet_.introduce_all();
  }

  /// Has status() show the worst lag since the last call.
  void measure_lag();
  Json status() const;

  /// Measures the lag, and publishes the `_service` status.
  void publish_status();
  /// The same, as Publisher::refresh_status.
  void refresh_status();

  /// Takes a request or readings. `message.arrival` is on the paced clock, and not after now.
  void receive(const ingest::Message& message);

  /// For requests that do not come as messages.
  RequestHandler& handler() { return handler_; }

  /// Accounts for messages and requests that were dropped unread.
  void overflowed(std::int64_t messages, std::int64_t requests = 0);

  /// The earliest stamp in the message, or its arrival if it has readings and none with a date.
  std::optional<Time> first_stamp(const ingest::Message& message);

  /// Wakes the twins that are due, for a few milliseconds at most.
  void run() {
    request_rebirths();
    forecaster_.run();
    fleet_.run();
  }

  /// When run() next has work, which may be at once.
  Time next_deadline() const {
    return std::min(
        {fleet_.next_deadline(), forecaster_.next_deadline(), network_->next_request()});
  }

  /// How long readings and deadlines may be left to gather, with no result noticeably later.
  Duration slack() const;

  /// Announces every event up to now, without waiting for the buffer. For the end of a run.
  void flush() { fleet_.flush(); }

  /// Cancels all work, and answers the requests that wait for it. From now on messages only enter
  /// their twins, so that no event is announced to nobody. Do not call run() again.
  void stop() {
    fleet_.stop();
    forecaster_.stop();
  }

  /// Why a `hard` twin has stopped the service; empty while all is well.
  const std::string& overrun() const { return fleet_.overrun(); }

  const Fleet& fleet() const { return fleet_; }
  const Topics& topics() const { return publisher_.topics(); }
  const Counts& counts() const { return counts_; }
  std::size_t size() const { return fleet_.members().size(); }

  /// Null if there is no such twin.
  Twin* find(std::string_view id);

 private:
  void enlist_listed();
  const TwinSpec* discoverer_of(const Snapshot& snapshot) const;
  void resume(Fleet::Member& member, const Snapshot& snapshot);
  void deliver(const TwinSpec& spec, std::span<const ingest::Reading> readings,
               const ingest::Message& message);
  Fleet::Member* member_for(const TwinSpec& spec, std::span<const ingest::Reading> readings);
  bool take_bulletins(Subscription& subscription, const ingest::Message& message);
  void share_bulletins(Twin& twin);
  void seek_births();
  void request_rebirths();
  void end_signals(const TwinSpec& spec, std::span<const ingest::Reading> ended);
  void note_peer(std::string_view name, const std::string& status);
  void answer(const Topics::Request& asked, const ingest::Message& message);
  std::string fault_of_reply_topic(const std::string& topic) const;

  Host& host_;
  Shard shard_;
  Duration keep_ = kDefaultKeep;
  Publisher publisher_;
  Counts counts_;
  Duration lag_{};
  std::shared_ptr<ingest::sparkplug::Network> network_ =
      std::make_shared<ingest::sparkplug::Network>();
  SubscriptionIndex subscriptions_;
  Forecaster forecaster_{host_, counts_};
  Fleet fleet_{host_, publisher_, counts_, forecaster_};
  RequestHandler handler_{host_, fleet_, forecaster_, counts_, publisher_};
  std::set<std::string, std::less<>> peers_;  ///< Other daemons that may have any id.
  bool full_ = false;  ///< The log has said that there is no room for more twins.

  /// Of twins that no file claims, in case one does later. At most kMostTwins.
  std::map<std::string, Snapshot, std::less<>> unclaimed_;
};

}  // namespace twind::service
