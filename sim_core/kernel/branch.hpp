#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/kernel/plan.hpp"

namespace twind {

/// A condition whose first time is wanted, over the names of the Blueprint's quantities.
struct Watch {
  std::string name;
  std::string condition;
};

/// A condition that is to hold from the first of its `checks` to the last.
struct Requirement {
  std::string name;
  std::string condition;
  std::vector<Duration> checks{};  ///< After the start: ascending, and at least one.
};

/// The margin of a part of a condition that does not apply, as `hour < 7 or T > 20` at night.
inline constexpr double kSureMargin = 1e30;

/// What to ask of a state's future.
struct ForecastSpec {
  Duration horizon{};
  std::vector<Duration> after{};  ///< When values are wanted: ascending, from 0 to the horizon.
  std::size_t members = 200;      ///< One member is the mean, with no noise.
  std::uint64_t seed = 1;
  std::vector<PlanStep> plan{};  ///< In time order.
  std::vector<Rule> rules{};
  std::vector<InputFuture> futures{};
  std::vector<Watch> watches{};
  std::vector<Requirement> requirements{};
  std::string objective{};  ///< An expression whose value at the horizon is wanted, if not empty.
  std::size_t cells = 300;  ///< Process noise comes at least this many times.

  /// Only EnsembleResult::first is wanted: of the first watch, and of the others whether it is 0.
  /// A watch on a value that is only assumed gets no answer.
  bool for_alarm = false;

  /// Of an alarm. If the first watch's chance is clearly less than this, the result may be that of
  /// the first few members, whose share is less too.
  double chance_of_interest = 0;

  /// The plan is what the inputs really did, so those that are interpolated move in straight lines
  /// between its steps; and EnsembleResult::readings are wanted, but not `at_end`.
  bool for_backtest = false;
};

/// How a state's own forecasts have held so far.
struct TrackSummary {
  std::int64_t forecasts = 0;
  double coverage = 0;  ///< The share of them whose 5 to 95% band held the reading.
};

/// What the members did. The entries of one that diverged are NaN from then on, and all
/// those of a quantity or watch of which nothing is known yet. Angles may be in any turn.
struct EnsembleResult {
  /// [quantity][time * members + member]. Empty for a quantity that is not `estimated`.
  std::vector<std::vector<double>> values;
  /// [channel][time * members + member]: what each sensor would read, with its errors.
  std::vector<std::vector<double>> readings{};
  /// [watch][member]: seconds until it was first true; infinity if it never was.
  std::vector<std::vector<double>> first;
  /// [watch][member]: 1 or 0.
  std::vector<std::vector<double>> at_end;
  /// [requirement][row][member]: how far a condition is from failing, so it holds where all its
  /// rows are at least 0. For each part that `and` joins and each check, there is a row for that
  /// instant, and then one for the least since the check before.
  std::vector<std::vector<std::vector<double>>> margins{};
  std::vector<double> objective{};  ///< [member]
  double work = 0;                  ///< That was done, in the operations of a WorkBudget.
  std::size_t diverged = 0;
  std::string divergence{};  ///< Why the first of them did.
  std::optional<TrackSummary> track_record{};
};

/// A state cut off from its feed, with a question. It shares nothing that changes with the state
/// it came from, so any thread may run it.
class Branch {
 public:
  virtual ~Branch() = default;

  /// The same forecast spec gives the same bits. Throws InputError if the work passes its limit,
  /// and returns early, with a result that means nothing, once `cancelled` is set.
  virtual EnsembleResult run(const std::atomic<bool>& cancelled) = 0;

  /// About the least that EnsembleResult::work will be.
  virtual double least_work() const = 0;
};

}  // namespace twind
