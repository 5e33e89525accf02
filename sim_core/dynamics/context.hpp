#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim_core/base/time.hpp"
#include "sim_core/dynamics/delay_buffer.hpp"

namespace twind {

class Archive;
class Model;

namespace fmi {
struct DiscreteState;
}

/// What is remembered of one of the model's events.
struct Trigger {
  bool holds = false;                    ///< Its condition, when last seen.
  Time fired = kDawn;                    ///< The last time.
  Duration interval = kLongestDuration;  ///< Between the last two times.
  int hurried = 0;                       ///< Firings in a row with next to no time between them.
  int quickened = 0;                     ///< Intervals in a row, each shorter than the one before.

  bool operator==(const Trigger&) const = default;
};

/// An input that moves in a straight line: it is its value plus `slope` for each second since.
struct Ramp {
  std::size_t variable = 0;
  Time since{};
  double slope = 0;

  bool operator==(const Ramp&) const = default;
};

/// Where a model is and how it will go on: all that shapes its future, as plain data. A caller may
/// change `values` and `disturbance` between steps.
struct Context {
  Time start;                  ///< Where `t` is 0.
  Time time;                   ///< The instant that `values` describe.
  std::vector<double> values;  ///< Parameters, inputs and states, numbered as in the Model.
  Duration step = std::chrono::milliseconds(1);  ///< What the solver will try next.
  std::int64_t steps = 0;                        ///< Accepted since the caller last set it to 0.
  std::int64_t rejections = 0;                   ///< Trials that had to be repeated shorter.

  /// These two are empty until EventLocator::settle first sees the context.
  Past past{};
  std::vector<Trigger> triggers{};

  /// Which of ZeroCrossings::comparisons ended the last step, until the events that it set off
  /// fire.
  std::optional<std::size_t> crossing{};

  /// For each state, what is added to its rate if Model::takes_disturbance. Empty for none.
  std::vector<double> disturbance{};

  std::vector<Ramp> ramps{};  ///< Only of variables that are Variable::interpolated.

  /// What an FMU holds beyond its values, if it holds anything.
  std::shared_ptr<const fmi::DiscreteState> discrete{};

  /// Makes a variable so from now on.
  void set(std::size_t variable, double value) {
    values[variable] = value;
    if (!ramps.empty()) end_ramp(variable);
  }

  /// Has a variable that was set just now reach `value` at `until`, where it must be set again.
  void ramp(std::size_t variable, double value, Time until) {
    end_ramp(variable);
    const double slope = (value - values[variable]) / to_seconds(until - time);
    if (std::isnormal(slope)) ramps.push_back({variable, time, slope});
  }

  void end_ramp(std::size_t variable) {
    std::erase_if(ramps, [&](const Ramp& one) { return one.variable == variable; });
  }

  bool operator==(const Context&) const = default;
};

/// The part of Dynamics::serialise that is the same for every kind of model.
void serialise_pace_and_ramps(Archive& archive, const Model& model, Context& context);

}  // namespace twind
