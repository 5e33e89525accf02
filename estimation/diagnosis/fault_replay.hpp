#pragma once

#include <optional>
#include <span>
#include <vector>

#include "estimation/diagnosis/episode_log.hpp"
#include "estimation/kalman/kalman.hpp"

namespace twind::estimation {

/// A hypothesis with a size and a time.
struct Fault {
  Hypothesis hypothesis{};

  /// What is added to the parameter, or what a signal reads too much, as an amount or a share. But
  /// of an input's gain it is the share that is added to the reading to give the truth, since the
  /// effect is in proportion to that.
  double size = 0;

  double onset = 0;  ///< In stamps from the anchor, and fractions of one.
  double full = 0;   ///< When it has grown to its size.

  bool is_ramp() const { return full > onset; }
};

/// Thrown when an episode has had all the work that it may.
struct OutOfWork {};

/// Runs a plain Kalman filter over an episode's samples as if the twin had known of a fault. Its
/// residuals are the innovations, over the sd that they have with no such fault.
class FaultReplay {
 public:
  /// How far a run has got.
  struct Point {
    Belief belief;
    SilentInputs inputs;
    std::size_t entry = 0, reading = 0;
    std::vector<double> applied{};  ///< How much of each fault is in effect.
  };

  struct Reading {
    std::uint32_t signal = 0;
    bool refused = false;  ///< Or saturated.
    double sd = 0;
  };

  /// Makes the baseline run, which has the `standing` faults as every run does. All must outlive
  /// this. `work` counts down.
  FaultReplay(Kalman& kalman, const Anchor& anchor, std::span<const LoggedSample> logged,
              std::vector<Fault> standing, double& work);

  const FilterDesign& design() const { return kalman_.design(); }
  Kalman& kalman() { return kalman_; }

  /// Empty if the equations fail.
  std::span<const double> baseline() const { return baseline_; }
  std::span<const Reading> readings() const { return readings_; }

  /// Where the run ends. Empty if the equations fail.
  std::optional<Point> run(const Fault& fault, std::vector<double>& residuals);

  /// What the sensors would go on to read after a run, in sd of their noise, if one input's signal
  /// went up by `step`. Empty if the equations fail.
  std::vector<double> foretell(const Fault& fault, Point from, std::size_t input, double step);

  /// A parameter or an input in the baseline run, at about this position.
  double value_at(std::size_t variable, double position) const {
    return checkpoint_before(position).belief.context.values[variable];
  }

  /// The first reading after this position.
  std::size_t reading_at(double position) const;

  double last_position() const { return static_cast<double>(stamps_.size() - 1); }
  double position_of(Time time) const;
  Time time_at(double position) const;

 private:
  const Point& checkpoint_before(double position) const;
  bool take(Point& at, const LoggedSample& entry, std::vector<double>& residuals);
  bool take_reading(Point& at, const LoggedSample& entry, std::vector<double>& residuals);
  bool move(Point& at, Time until);
  bool reach(Point& at, Time until);
  bool apply(Point& at, std::size_t fault, double amount) const;
  double amount_at(const Fault& fault, Time time) const;

  /// A signal reads `gain` times the truth, plus `offset`.
  struct Distortion {
    double gain = 1, offset = 0;

    double truth(double reading) const { return (reading - offset) / gain; }
  };
  Distortion distortion(const Point& at, std::size_t signal) const;

  Kalman& kalman_;
  const Anchor& anchor_;
  std::span<const LoggedSample> exhibits_;
  std::vector<Fault> faults_;  ///< The standing ones, and after the baseline run the one on trial.
  double& work_;
  std::vector<Time> stamps_;                 ///< The anchor's, and each one with a reading.
  std::vector<std::size_t> readings_until_;  ///< For each of those.
  std::vector<Point> checkpoints_;           ///< Of the baseline run.
  std::vector<Reading> readings_;
  std::vector<double> baseline_;
  Innovation innovation_;
  Notices unheard_;
};

}  // namespace twind::estimation
