#pragma once

#include <deque>
#include <optional>
#include <string>

#include "ingest/logs/recording.hpp"
#include "service/wire/topics.hpp"

namespace twind::service {

/// A message of a recording, and what the recording tells of it.
struct Recorded {
  ingest::Message message;
  long line = 0;
  std::string set_for{};  ///< The twin's id, if it is a `set` request,
  bool refused = false;   ///< and whether the daemon's reply was an error.
};

/// Reads a recording a little ahead, to learn what became of each `set` request in it.
class SetReader {
 public:
  /// A reply is looked for in this many messages after its request, and for this long.
  static constexpr std::size_t kMostAhead = 10'000;
  static constexpr Duration kLongestWait = std::chrono::seconds(5);

  /// The daemon's prefix is that in TWIND_PREFIX, or else the default. `reader` must outlive this.
  explicit SetReader(ingest::RecordingReader& reader);

  const Topics& topics() const { return topics_; }

  std::optional<Recorded> next();

  /// The id in what would be a `set` request under another prefix. Empty for any other message, and
  /// whenever TWIND_PREFIX says which prefix is meant.
  std::string foreign_set(const ingest::Message& message) const;

 private:
  bool read_ahead();
  bool was_refused(const Recorded& set);

  ingest::RecordingReader& reader_;
  std::string stated_prefix_;
  Topics topics_;
  std::deque<Recorded> ahead_;
};

}  // namespace twind::service
