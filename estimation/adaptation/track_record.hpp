#pragma once

#include <optional>
#include <vector>

#include "estimation/kalman/kalman.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind::estimation {

/// How a twin's own forecasts have held, at horizons from 16 readings up, each 4 times the last.
///
/// One forecast is under way at each horizon, with the inputs that really come. None is simulated:
/// it is the best guess less Belief::corrections, which the filter carries along. Each miss
/// widens that horizon's bands and each hit narrows them a little, so that nine in ten hold: this
/// is adaptive conformal inference.
class TrackRecord {
 public:
  /// Takes a reading that is about to be fused, and scores the forecasts of it that are due.
  void score(const FilterDesign& design, const Belief& belief, const Innovation& innovation);

  /// After the update: starts the forecasts that are wanted. `gap` is the usual one, in seconds.
  void renew(Kalman& kalman, Belief& belief, double gap);

  /// Empty while it is too young to know.
  std::optional<TrackSummary> summary() const;

  /// The factor by which a forecast's spread so far ahead has been too small. Below 1, too large.
  double widening(double seconds) const;

  void serialise(Archive& archive, const FilterDesign& design);

  std::size_t horizons() const { return horizons_.size(); }

 private:
  struct Horizon {
    // The forecast that is under way.
    Time due = kDawn;
    double seconds = 0;
    double variance = 0;      ///< That it claims for the reading.
    double error = kNoValue;  ///< Once it has been scored.
    bool is_running = false;
    int sensor = -1;  ///< Its place among the fused ones, which take turns.

    int count = 0;  ///< Of those that have been scored.
    double widening = 1;

    /// Whether `error` is inside the widened band. Both arguments are variances.
    bool holds(double noise, double claimed) const;
    void calibrate(double noise, double claimed_now);
  };

  void start(Kalman& kalman, Belief& belief, std::size_t level, double gap);

  std::vector<Horizon> horizons_;
  Time next_due_ = kDawn;  ///< Nothing is due before.
  std::int64_t forecasts_ = 0;
  double coverage_ = 0;
};

}  // namespace twind::estimation
