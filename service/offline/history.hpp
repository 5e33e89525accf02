#pragma once

/// The first of the two steps of running a twin over a log: which samples count
/// (docs/reference/commands.md).

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ingest/logs/input_file.hpp"
#include "service/ahead/bulletins.hpp"
#include "service/twin/counts.hpp"
#include "service/twin/twin_spec.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::service {

/// The most events kept of one log. Any more are left out, with a warning.
inline constexpr std::size_t kMostLogEvents = 1'000'000;

/// A sample that admission let in.
struct Accepted {
  Sample sample;
  std::uint32_t twin = 0;  ///< Index into History::twins.
  bool late = false;       ///< It arrived later than the buffer waits.
};

/// By time, then twin, then comes_before().
inline bool goes_first(const Accepted& a, const Accepted& b) {
  const bool rivals = a.sample.time == b.sample.time && a.twin != b.twin;
  return rivals ? a.twin < b.twin : comes_before(a.sample, b.sample);
}

struct TwinEvent {
  std::uint32_t twin = 0;  ///< Index into History::twins.
  Notice notice;
};

/// What a log holds for one twin file. It can be played any number of times.
class History {
 public:
  /// Is shown the samples of one twin that share one stamp: at least one.
  using Visitor = std::function<void(std::span<const Accepted>)>;

  virtual ~History() = default;

  /// Shows every sample, in the order of goes_first().
  virtual void play(const Visitor& visit) const = 0;

  /// The samples of its one twin, or as many as show that they are more than `most`. Throws
  /// InputError if it has several twins.
  LogSegment segment(std::size_t most = SIZE_MAX) const;

  /// The samples of each of its twins.
  std::vector<LogSegment> segments() const;

  std::string name;            ///< Of the log, for messages.
  std::vector<Asset> twins;    ///< Sorted by id.
  Time first = kNever;         ///< The earliest stamp,
  Time last = kDawn;           ///< and the latest.
  bool plain_seconds = false;  ///< Times are seconds from some start, not dates.
  Counts counts;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;  ///< What reading did unasked.

  /// For a recording, what the daemon would have announced, in that order.
  std::optional<std::vector<TwinEvent>> events;

  /// Also of a recording: what topics said of the inputs' futures, by id and in order of arrival.
  std::map<std::string, std::vector<BulletinIssue>, std::less<>> issues;

 protected:
  /// Cuts samples that are in order into the runs that a Visitor expects.
  static void play_sorted(std::span<const Accepted> samples, const Visitor& visit);
};

/// One twin's bulletins, as they stood at times that never go back.
class BulletinReplay {
 public:
  /// Both must outlive it.
  BulletinReplay(const TwinSpec& spec, const History& history, std::string_view id);

  const Bulletins& at(Time time);

 private:
  Bulletins bulletins_;
  std::vector<std::span<const BulletinIssue>> to_come_;
};

/// The signals that a CSV file must have, and that are read from it.
enum class Signals { all, inputs };

/// Reads a CSV file or a recording. An `id` that is not empty picks one asset. Throws InputError,
/// also if no sample is of use. The spec must outlive the result.
std::unique_ptr<History> read_history(const TwinSpec& spec, ingest::InputFile log,
                                      const std::string& id = "", Signals signals = Signals::all);

/// The asset of this id, with its own parameters. Empty if the spec lists its assets without it.
std::optional<Asset> find_asset(const TwinSpec& spec, std::string_view id);

}  // namespace twind::service
