#pragma once

#include <memory>
#include <vector>

#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

class FilterState;

/// Lets the sensors judge the samples that no gate can: an input that leaps far beyond all that it
/// has been, and the reading that a state starts from (docs/reference/filter.md).
///
/// The filter believes such a sample at once. A copy of it goes on without the sample, and takes
/// its place if the readings that follow show that the sample was wild.
class LeapTrial {
 public:
  LeapTrial();
  LeapTrial(const LeapTrial& other);
  LeapTrial(LeapTrial&& other) noexcept;
  LeapTrial& operator=(const LeapTrial& other);
  LeapTrial& operator=(LeapTrial&& other) noexcept;
  ~LeapTrial();

  /// `state` is the one that holds this. It has reached the sample's stamp, and takes it next.
  void hear(FilterState& state, const Sample& sample, Notices& notices);

  /// Before `state` foresees an input's next sample. The way to a leap is on trial with it.
  void foresee(const FilterState& state, const Sample& next);

  /// The asset has stopped following the model, so an input that stands refused may have been real,
  /// and slow to show. It is tried again at the next sample.
  void reconsider() { reconsiders_ = true; }

  /// After the rest of `state` has been serialised.
  void serialise(Archive& archive, const FilterState& state);

 private:
  struct Suspect;
  struct Case;

  /// What an input has been.
  struct InputRange {
    double largest = 0;         ///< In size, of the samples that were believed.
    double refused = kNoValue;  ///< Its latest sample, if that was.
  };

  void overrule(const FilterState& state, std::size_t variable);
  void retry_refused(FilterState& state, Time time, Notices& notices);
  bool hear_input(const FilterState& state, const Sample& sample);
  bool suspect_input(const FilterState& state, Sample& sample, bool again);
  bool hear_reading(FilterState& state, const Sample& sample, Notices& notices);
  bool suspect(const FilterState& state, const Sample& sample, double usual, bool again);
  void open(const FilterState& state);
  void weigh(FilterState& state, const Sample& sample, Notices& notices);
  void acquit();
  void convict(FilterState& state, const Sample& witness, Notices& notices);
  void serialise_case(Archive& archive, const FilterState& state);

  std::vector<InputRange> inputs_;  ///< By signal, as far as the last input that has been heard.
  std::unique_ptr<Case> case_;      ///< Null while no sample is suspect.
  bool reconsiders_ = false;
};

}  // namespace twind::estimation
