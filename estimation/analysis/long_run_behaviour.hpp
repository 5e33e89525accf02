#pragma once

#include <optional>
#include <string>

#include "estimation/analysis/linearisation.hpp"
#include "estimation/analysis/trial_run.hpp"

namespace twind::estimation {

/// What a model comes to when its inputs are held.
struct LongRunBehaviour {
  enum class Kind { still, settles, oscillates, cycles, stops, drifts, runs_away, fails };

  Kind kind = Kind::drifts;
  std::string subject{};     ///< The state or event that shows it, or the message of a failure.
  double seconds = 0;        ///< Until it is within 1% of rest, or else how long it was followed.
  double period = 0;         ///< Of an oscillation or a cycle of events, in seconds.
  double low = 0, high = 0;  ///< The range of an oscillation.

  /// Where every rate is zero, if such a place was found. The model need not go there.
  std::optional<Context> rest{};
  Modes start_modes{}, rest_modes{};

  bool ends_at_rest() const { return kind == Kind::still || kind == Kind::settles; }

  /// A round length of time that shows what the model does.
  Duration horizon() const;
};

/// Follows the model over windows of time that double, and judges the last one.
LongRunBehaviour find_long_run_behaviour(const Dynamics& dynamics, const Context& start);

}  // namespace twind::estimation
