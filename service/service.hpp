#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ingest/decoder.hpp"
#include "service/counts.hpp"
#include "service/host.hpp"
#include "service/limited_log.hpp"
#include "service/topics.hpp"
#include "service/twin_spec.hpp"

namespace twind {

class Twin;

/// The most twins in one process. Readings for any more are counted as overflow.
inline constexpr std::size_t kMostTwins = 100'000;

/// Every twin of one process, with no I/O: it is handed messages, and hands back its next deadline.
class Service {
 public:
  /// Throws InputError if two specs name the same twin. `host` must outlive the service.
  Service(std::vector<std::shared_ptr<const TwinSpec>> specs, Topics topics, Host& host);
  ~Service();

  /// The filters for signals and requests, none covered by another.
  std::vector<std::string> subscriptions() const;

  /// Publishes every twin's info and state. Call it each time the subscriptions are granted.
  void introduce();

  /// Publishes the `_service` status, with the worst lag since the last call.
  void publish_status();

  /// Takes a request or readings. `message.arrival` is on the paced clock, and not after now.
  void receive(const Message& message);

  /// Accounts for messages that were dropped unread.
  void overflowed(std::int64_t messages);

  /// The earliest stamp in the message, or its arrival if it has readings and none with a date.
  std::optional<Time> first_stamp(const Message& message);

  /// Wakes the twins that are due, for a few milliseconds at most.
  void run();

  /// When run() next has work, which may be at once.
  Time next_deadline() const;

  /// Announces every event up to now, without waiting for the buffer. For the end of a run.
  void flush();

  /// Why a `hard` twin has stopped the service; empty while all is well.
  const std::string& overrun() const { return overrun_; }

  const Counts& counts() const { return counts_; }
  std::size_t size() const { return twins_.size(); }

  /// Null if there is no such twin.
  Twin* find(std::string_view id);

 private:
  /// One twin file's way in.
  struct Feed {
    std::shared_ptr<const TwinSpec> spec;
    Decoder decoder;
    std::vector<std::int64_t> absences;  ///< Messages without each signal; -1 once it is seen.
  };

  /// A twin, and when it is next due.
  struct Entry {
    std::unique_ptr<Twin> twin;
    Time publish_at = kNever;
    Time wake_at = kNever;
    Time published_at = kDawn;
  };

  Entry& add(const TwinSpec& spec, const Asset& asset);
  Entry* entry_for(const TwinSpec& spec, std::string_view id);
  void deliver(const TwinSpec& spec, const std::vector<Reading>& readings, const Message& message);
  void hand_over(Entry& entry, std::span<const Reading> readings, const Message& message);
  void note_absent_fields(Feed& feed, const Decoded& decoded, const Message& message);
  void answer(const Topics::Request& request, const Message& message);
  void note_peer(std::string_view name, const Message& message);

  void schedule(Entry& entry, Time time);
  void wake(Entry& entry, Time now);
  bool meets_deadline(Twin& twin, Time due);
  void introduce(Twin& twin);
  void publish_state(Twin& twin, Time now, const Report& report);
  void publish_events(Twin& twin);

  Topics topics_;
  Host& host_;
  std::vector<Feed> feeds_;
  std::map<std::string, Entry, std::less<>> twins_;
  std::map<std::pair<Time, std::string_view>, Entry*> agenda_;  ///< By wake_at and id.
  std::set<std::string, std::less<>> peers_;  ///< Other daemons online under our prefix.
  Counts counts_;
  Duration lag_{};
  std::string overrun_;
  LimitedLog log_;
};

}  // namespace twind
