#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/kernel/blueprint.hpp"

namespace twind {
class Model;
}  // namespace twind

namespace twind::estimation {

/// The range of an sd and its like. A filter multiplies their squares, which must stay finite.
inline constexpr double kSmallestSize = 1e-60;
inline constexpr double kLargestSize = 1e60;

/// What a twin file says of one of the model's parameters, inputs or states.
struct Tuning {
  std::size_t variable = 0;  ///< Its index in the Model.
  std::optional<double> value{};
  std::optional<double> sd{};  ///< Uncertainty at the start. A parameter that has some is learned.
  std::optional<double> drift{};  ///< Unmodelled change, as sd per sqrt(second).
  Place place{};
};

/// An error of a sensor that changes slowly or never.
struct Bias {
  double sd = 0;
  std::optional<Duration> over{};  ///< Its time constant, if it changes.
};

/// What a sensor can read. A reading at an end says only "at least" or "at most".
struct Range {
  double low = 0, high = 0;
};

/// One input or sensor. Its numbers are in the unit of its variable.
struct SignalSettings {
  std::string name;
  SampleKind kind = SampleKind::sensor;
  std::size_t variable = 0;        ///< Fed by an input; measured by a sensor (a state or output).
  double noise = 0;                ///< The sd of a reading. 0 if the file gives none.
  bool fuse = true;                ///< False for a reference.
  std::optional<double> gate = 5;  ///< In sd. Without one, the filter is the textbook's.
  std::optional<double> wrap{};    ///< The period of its variable, if that is an angle.
  double unit = 1;  ///< The signal's own unit, in which a twin file gives `noise` and `wrap`.
  std::optional<Bias> bias{};
  std::optional<Range> range{};
  std::optional<Duration> timeout{};  ///< Of an input, if stated. kLongestDuration for never.
  bool interpolated = false;          ///< Of an input. Then so is its variable in the model.
  bool optional = false;              ///< As Channel::optional.
  bool by_exception = false;          ///< Its sender vouches for a value until it sends another.
  double zero = 0;                    ///< Where the signal's own unit has its 0.
  std::string unit_name{};            ///< Empty if the file gives none.

  /// 1 or -1 for a reading at the top or the bottom of its range.
  int saturation(double value) const {
    if (!range) return 0;
    const double rounding = 1e-9 * (range->high - range->low);
    if (value >= range->high - rounding) return 1;
    return value <= range->low + rounding ? -1 : 0;
  }
};

/// One thing that may go wrong, and so explain a mismatch.
struct Hypothesis {
  /// A faulty signal reads `gain` times the truth, plus `offset`.
  enum class Of { parameter, offset, gain };

  std::string name;
  Of of = Of::parameter;
  std::size_t subject = 0;  ///< The variable, or the signal.
  int direction = 0;        ///< 1 or -1 if it can only go up or down.
  bool listed = true;       ///< False for one that [faults] leaves out. It counts as unknown.
};

/// A twin of equations, with every name resolved and every number checked.
struct FilterSettings {
  std::shared_ptr<const Model> model;
  absl::TimeZone zone{};                  ///< Of `hour`.
  std::vector<Tuning> tunings{};          ///< At most one a variable.
  std::vector<SignalSettings> signals{};  ///< In the order of the Blueprint's channels.
  std::map<std::size_t, Wrap> wraps{};    ///< Of the angles that sensors measure, by variable.
  std::vector<Hypothesis> faults{};       ///< The [faults] table.

  /// The positions among `signals` of the sensors that correct the belief.
  std::vector<std::size_t> fused_sensors() const {
    std::vector<std::size_t> fused;
    for (std::size_t i = 0; i < signals.size(); ++i) {
      if (signals[i].kind == SampleKind::sensor && signals[i].fuse) fused.push_back(i);
    }
    return fused;
  }

  bool interpolates(const Sample& sample) const {
    return sample.kind == SampleKind::input && signals[sample.signal].interpolated;
  }

  /// To be changed. It is added if need be.
  Tuning& tuning(std::size_t variable) {
    const auto found = std::ranges::find(tunings, variable, &Tuning::variable);
    return found == tunings.end() ? tunings.emplace_back(Tuning{.variable = variable}) : *found;
  }

  /// One with nothing in it, if the twin file does not mention the variable.
  Tuning tuning_of(std::size_t variable) const {
    const auto found = std::ranges::find(tunings, variable, &Tuning::variable);
    return found == tunings.end() ? Tuning{.variable = variable} : *found;
  }
};

}  // namespace twind::estimation
