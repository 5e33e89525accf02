#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <absl/container/inlined_vector.h>

#include "estimation/kalman/covariance.hpp"
#include "sim_core/dynamics/context.hpp"

namespace twind::estimation {

/// An error that the filter estimates beside the model's variables: a first-order Gauss-Markov
/// process, which decays to 0 and is stirred by white noise.
struct SlowError {
  enum class Of : std::uint8_t {
    bias,    ///< Of a sensor, as the twin file states it.
    ripple,  ///< The part of a sensor's noise that lasts for several readings.
    rate,    ///< A disturbance of the rates of one of ErrorSources::parts.
    input,   ///< How far a silent input has moved from the value that is held.
  };

  Of of = Of::bias;
  std::uint32_t subject = 0;  ///< The signal or the part.
  double value = 0;

  bool is_of_sensor(std::size_t signal) const {
    return (of == Of::bias || of == Of::ripple) && subject == signal;
  }
  bool moves_states() const { return of == Of::rate || of == Of::input; }

  bool operator==(const SlowError&) const = default;
};

/// What the readings since an earlier instant say of it, in the columns that it had.
struct Hindsight {
  std::vector<double> shift{};       ///< Of its best guess.
  std::vector<double> covariance{};  ///< Row by row.
  std::vector<double> cross{};  ///< For each of its columns, the covariance with each present one.

  /// The measurement update.
  void update(const Innovation& innovation);

  bool operator==(const Hindsight&) const = default;
};

/// What a twin takes to be so at one instant: the best guess, and the uncertainty about it.
///
/// Its columns are those of FilterDesign::augmented, and then one for each of `errors`.
struct Belief {
  Context context;
  Covariance covariance;

  /// The process noise: for each column, its sd per sqrt(second).
  absl::InlinedVector<double, 4> drift{};

  std::vector<SlowError> errors{};
  std::vector<double> decay{};  ///< For each column, per second. Empty if there are no `errors`.

  /// The size that each of ErrorSources::all has been learned to have, or 0 while it is not in use.
  /// Empty until one is.
  std::vector<double> sizes{};

  /// For each slot of those sizes, the derivatives of the covariance and of the best guess in the
  /// logarithm of the size.
  std::vector<double> covariance_slopes{}, guess_slopes{};

  /// For each forecast of a TrackRecord, how far readings have since moved the best guess from it.
  std::vector<double> corrections{};

  Hindsight hindsight{};  ///< Empty but for a Smoother.

  /// For each state and each column that is neither a state nor an error, the least entry of the
  /// Jacobian that can be told from 0. Empty for none.
  std::vector<double> dead_zone{};

  /// A large covariance may lag the context by `behind`, in steps that all had this Jacobian,
  /// until Kalman::catch_up.
  Duration behind{};
  std::vector<double> jacobian{};

  std::size_t size() const { return covariance.size(); }
  std::size_t first_error() const { return size() - errors.size(); }
  double size_of(std::size_t source) const { return sizes.empty() ? 0 : sizes[source]; }

  std::optional<std::size_t> column_of(SlowError::Of of, std::size_t subject) const;

  /// These two must not be called while the covariance lags. A new error is exactly 0 and constant.
  std::size_t add_error(SlowError::Of of, std::size_t subject);
  void remove_error(std::size_t column);

  /// Gives an error this time constant and this sd in the long run.
  void stir(std::size_t column, double per_second, double sd);

  /// Makes one column independent of all that has gone before, with this sd.
  void restart(std::size_t column, double sd);

  /// Multiplies one column's uncertainty, and keeps its correlations.
  void scale(std::size_t column, double factor);

  /// What `inflate` adds to the uncertainty of the first `count` columns has been there since the
  /// start, so it is in any hindsight too.
  void inflate_since_start(std::size_t count, const std::function<void()>& inflate);

  /// Replaces the first `count` columns by combinations of them, which are the rows of `matrix`.
  /// Changes nothing if the result would not be finite.
  void transform(std::span<const double> matrix, std::size_t count);

  bool operator==(const Belief&) const = default;

 private:
  void resize(std::size_t removed, std::size_t columns);
};

}  // namespace twind::estimation
