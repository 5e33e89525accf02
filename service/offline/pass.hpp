#pragma once

/// The second step of running a twin over a log: one pass over its samples, in order.
///
///     const auto history = read_history(*spec, InputFile("log.csv"));
///     Scores scores(*spec);
///     EstimateChart chart(*spec, *history);
///     const PassResult result = run_pass(*spec, *history, {&scores, &chart});
///     plot::write_svg(chart.figure(), "log.svg");

#include <memory>
#include <span>
#include <vector>

#include "service/offline/history.hpp"
#include "sim_core/base/cores.hpp"

namespace twind::service {

/// A sample, and what the twin made of it.
struct Taken {
  Sample sample;
  bool late = false;
  Verdict verdict;
  double estimate = kNoValue;  ///< Of its variable in this row, whatever a dropout publishes.
};

/// One twin at one stamp, after every sample of that stamp.
struct Row {
  std::uint32_t twin = 0;  ///< Index into History::twins.
  Time time{};
  const Report& report;             ///< The values as published, after apply_dropouts().
  std::span<const Taken> samples;   ///< Without any settings.
  std::span<const Notice> notices;  ///< Since the twin's row before.
};

/// A twin at its last sample.
struct Ending {
  std::unique_ptr<State> state;  ///< Null if the twin had no sample.
  Time time{};
  Report report;  ///< As published. Its `signals` are there once the pass has ended.
  std::optional<Notice> diagnosis{};  ///< The latest, if an observer makes them.
};

struct PassResult {
  std::vector<Ending> endings;  ///< One for each of History::twins.
  std::vector<TwinEvent> events;
  Counts counts;

  /// Each goes in by its time.
  void add_events(std::vector<TwinEvent> more);
};

/// Is shown a pass as it goes. The first three calls come for each twin in its own order, but for
/// several twins at once on different threads, so they may change only what is that twin's.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Before each row of a twin but its first: the twin as its row before left it.
  virtual void approach(std::uint32_t /*twin*/, const Ending& /*so_far*/, Time /*next*/) {}

  /// May put other values and sds in a row, before any observer sees it.
  virtual void revise(std::uint32_t /*twin*/, Report& /*report*/) {}

  /// Each row, in turn with approach(), which see() may lag far behind.
  virtual void follow(const Row& /*row*/) {}

  /// On the caller's thread, as are the rest. Rows come in time order, and those of one time by id.
  virtual void see(const Row& /*row*/) {}

  /// Before any observer's finish().
  virtual void amend(PassResult& /*result*/) {}

  virtual void finish(const PassResult& /*result*/) {}
};

/// The spec must have the signals of the one that the history was read for, and outlive the result.
/// The number of threads changes no result.
PassResult run_pass(const TwinSpec& spec, const History& history,
                    const std::vector<Observer*>& observers, std::size_t threads = usable_cores());

}  // namespace twind::service
