#pragma once

#include <optional>

#include "estimation/filter/filter_state.hpp"

namespace twind::estimation {

/// What a twin does with one reading of a fused sensor: it is judged, fused, and learned from.
class FilterState::MeasurementUpdate {
 public:
  /// Of the last two, only the memory is reused.
  MeasurementUpdate(FilterState& state, Kalman& kalman, const Sample& sample,
                    Innovation& innovation, InnovationSlopes& slopes);

  Verdict run(Notices& notices);

 private:
  /// In its first readings, a twin that tunes itself is still finding out how good its model is.
  static constexpr int kYouth = 30;

  void find_innovation() {
    kalman_.innovation(belief_, sample_.signal, sample_.value, innovation_);
  }
  int readings() const { return learner_.readings(design_, sample_.signal); }
  double gap() const { return learner_.gap(design_, sample_.signal); }
  double least_noise() const;
  Verdict fail(Notices& notices);
  void since_start(const std::function<void()>& inflate) {
    belief_.inflate_since_start(design_.model().state_count(), inflate);
  }

  /// Makes the innovation ready to be judged or fused.
  void refine(bool guessing);
  Verdict judge(bool impossible, Notices& notices);
  bool fuse();
  void learn(double z, double variance, bool young);

  // first_readings.cpp

  /// Sizes what the file leaves out. False if there was nothing to do.
  bool prepare(bool starts);
  Verdict start_from_reading(std::size_t column);

  /// Fuses a reading of a sensor whose noise is still a guess, and so has no gate yet.
  Verdict fuse_unjudged(Notices& notices);

  /// Puts in doubt the starts that nobody stated, of the states that this sensor sees.
  bool doubt_starts(bool guessing);
  void doubt_start(const Part& part, double sd, bool for_good);
  bool awaits_doubt(std::size_t column) const {
    return state_.unread_[column] && !design_.augmented[column].starts_from_reading;
  }

  // change_response.cpp

  /// Makes room in the belief for a change of the asset. False if there is no need.
  bool adapt(Episode::Change change, bool young, bool blind);

  /// The start, or the one reading that it rests on, was further off than it was taken to be.
  void admit_wrong_start(double size);

  /// The innovations are steadily too large, so the file understates some error.
  void admit_understatement();

  /// A `bias` that changes, on the sensor of an output, says that the output's equation is the weak
  /// one. So it is the first to be blamed.
  std::optional<std::size_t> wandering_bias() const;

  /// The learned parameters get the first tries at explaining a change. If they fail they go back
  /// to their values, and it is the model's error. False if the learner alone is to deal with it.
  bool blame(Episode::Change change, double size);

  FilterState& state_;
  const FilterDesign& design_;
  Kalman& kalman_;
  Belief& belief_;
  NoiseLearner& learner_;
  Sample sample_;
  const SignalSettings& signal_;
  const Site& site_;
  SensorHealth::Record& record_;
  Repeats& repeats_;
  Innovation& innovation_;
  InnovationSlopes& slopes_;
  int saturated_;  ///< As in Circumstances.
  std::optional<Censoring> censoring_;
};

}  // namespace twind::estimation
