#pragma once

#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

/// What it means that a sensor gives the same value again, by how it has repeated itself so far. A
/// gateway resends its last reading, a coarse sensor stays on one step, and a noisy one is frozen.
class Repeats {
 public:
  struct Reading {
    double value = 0;
    double innovation = 0;
    double noise = 0;  ///< The sensor's sd, as stated or as learned so far.
    bool noise_is_stated = false;
    bool inside_gate = false;
    bool is_vouched_for = false;  ///< If it is a repeat, its sender says that it is still so.
  };

  /// Takes each reading, before it is judged. The rest then speak of that one.
  void hear(const Reading& reading);

  /// It was believed, and the twin is now `residual` short of it.
  void believe(double residual);

  /// How often in a row the value has come again.
  int run() const { return run_; }

  bool is_vouched_for() const { return is_vouched_for_; }

  /// The reading's step from the last, less that of the prediction.
  double innovation_step() const { return innovation_step_; }

  /// It is, or may well be, an old reading sent again, and so says nothing.
  bool is_resent(double noise) const;

  /// A sensor this noisy would not have repeated itself so often by chance.
  bool is_frozen() const;

  /// Whether the sensor may be telling the truth by standing still: it has never shown any noise,
  /// and either it reads 0 or the model has not moved by `tolerance` meanwhile.
  bool may_be_at_rest(double tolerance) const;

  /// The smallest of the latest steps between readings that were believed, or 0.
  double quantum() const { return quantum_; }

  /// Whether the steps are so large that most readings repeat the last. Its error then does too.
  bool is_coarse() const;

  /// The sd of rounding, of a coarse sensor. Otherwise 0.
  double rounding() const;

  /// Whether this is one of the first changes of a sensor that has only repeated itself.
  bool first_moves() const { return run_ == 0 && believed_changes_ < 2 && share_ > 0.5; }

  void serialise(Archive& archive);

 private:
  double chance_of_a_repeat() const;
  bool leaps(const Reading& reading, double size) const;
  void note_change(const Reading& reading, double step);
  bool resends() const { return resending_ > 0.5; }

  double value_ = kNoValue, believed_ = kNoValue;  ///< The latest, and the latest that was.
  double residual_ = 0, innovation_step_ = 0;
  double moved_ = 0;  ///< How far the prediction has moved during the run.
  double step_ = 0;   ///< The last that was not 0.
  double quantum_ = 0;
  double size_before_ = 0;    ///< Of the step before `step_`.
  double finest_ = 0;         ///< The least step ever.
  double longest_ = 0;        ///< Of the latest runs.
  double share_ = 0;          ///< Of repeats among the readings that were believed.
  double chance_ = 1;         ///< Of a repeat, as that stood before the run.
  double flicker_ = 0;        ///< The share of changes that went back, unprompted by the model.
  double resending_ = 0;      ///< The share of changes that ended a run with a leap.
  bool left_behind_ = false;  ///< By the prediction, during a run. Each repeat finds it anew.
  bool is_vouched_for_ = false;
  int run_ = 0, readings_ = 0, changes_ = 0, believed_changes_ = 0, flickers_ = 0;
};

}  // namespace twind::estimation
