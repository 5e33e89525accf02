#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ingest/decoder.hpp"
#include "service/counts.hpp"
#include "service/fleet.hpp"
#include "service/forecast/forecaster.hpp"
#include "service/host.hpp"
#include "service/outlet.hpp"
#include "service/topics.hpp"
#include "service/twin_spec.hpp"

namespace twind {

/// After this many messages on its topic without a signal's field, the log says so.
inline constexpr std::int64_t kMessagesBeforeAHint = 10;

/// Every twin of one process, with no I/O: it is handed messages, and hands back its next deadline.
class Service {
 public:
  /// Throws InputError if two specs name the same twin. `host` must outlive the service.
  Service(std::vector<std::shared_ptr<const TwinSpec>> specs, Topics topics, Host& host);

  /// Until this is called, `set` requests are refused.
  void allow_set() { set_allowed_ = true; }

  /// The filters for signals and requests, none covered by another.
  std::vector<std::string> subscriptions() const;

  /// Starts the twins that run by their own events. A live host calls it once, before all else.
  void launch() { fleet_.launch_all(); }

  /// Publishes every twin's info and state. Call it each time the subscriptions are granted.
  void introduce() { fleet_.introduce_all(); }

  /// Publishes the `_service` status, with the worst lag since the last call.
  void publish_status();

  /// Takes a request or readings. `message.arrival` is on the paced clock, and not after now.
  void receive(const Message& message);

  /// Accounts for messages that were dropped unread.
  void overflowed(std::int64_t messages);

  /// The earliest stamp in the message, or its arrival if it has readings and none with a date.
  std::optional<Time> first_stamp(const Message& message);

  /// Wakes the twins that are due, for a few milliseconds at most.
  void run() {
    forecaster_.run();
    fleet_.run();
  }

  /// When run() next has work, which may be at once.
  Time next_deadline() const {
    return std::min(fleet_.next_deadline(), forecaster_.next_deadline());
  }

  /// Announces every event up to now, without waiting for the buffer. For the end of a run.
  void flush();

  /// As Forecaster::stop.
  void stop_forecasts() { forecaster_.stop(); }

  /// Why a `hard` twin has stopped the service; empty while all is well.
  const std::string& overrun() const { return fleet_.overrun(); }

  const Counts& counts() const { return counts_; }
  std::size_t size() const { return fleet_.members().size(); }

  /// Null if there is no such twin.
  Twin* find(std::string_view id);

 private:
  /// One twin file's way in.
  struct Feed {
    std::shared_ptr<const TwinSpec> spec;
    Decoder decoder;
    std::vector<std::int64_t> absences;  ///< Messages without each signal; -1 once it is seen.
    bool warned_of_stamps = false;
  };

  void enlist(const TwinSpec& spec);
  void deliver(const TwinSpec& spec, std::span<const Reading> readings, const Message& message);
  Fleet::Member* member_for(const TwinSpec& spec, std::span<const Reading> readings);
  void note_absent_fields(Feed& feed, const Decoded& decoded, const Message& message);
  void note_absent_stamps(Feed& feed, const Decoded& decoded, const Message& message);
  void answer(const Topics::Request& request, const Message& message);
  Json reply_to(Fleet::Member& member, std::string_view verb, const Json& request);
  void start_forecast(Twin& twin, const Json& request, Time arrival, const Message& envelope);
  void set(Fleet::Member& member, const Json& request);
  std::unique_ptr<State> started_state(Twin& twin, Time now);
  bool is_input(std::string_view topic) const;

  Host& host_;
  Outlet outlet_;
  Counts counts_;
  std::vector<Feed> feeds_;
  Forecaster forecaster_{host_, counts_};
  Fleet fleet_;
  std::set<std::string, std::less<>> peers_;  ///< Other daemons online under our prefix.
  bool set_allowed_ = false;
};

}  // namespace twind
