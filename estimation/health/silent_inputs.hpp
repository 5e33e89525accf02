#pragma once

#include <optional>
#include <vector>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// Puts an input in doubt while its next sample is overdue, as a SlowError that may wander as the
/// input has. Otherwise what the asset did meanwhile would be blamed on its parameters. An
/// interpolated input is in doubt from each sample on, unless the next is foreseen.
class SilentInputs {
 public:
  explicit SilentInputs(const FilterDesign& design) : records_(design.watched.size()) {}

  /// Takes an input's sample, which ends any doubt about it.
  void hear(const FilterDesign& design, Belief& belief, const Sample& sample);

  void foresee(const FilterDesign& design, std::size_t signal);

  /// For a forecast, in which an input stays where it is unless it wanders().
  void hold(const FilterDesign& design, Belief& belief) const;

  /// Whether one of FilterDesign::watched is so overdue that it stays in doubt in a forecast.
  bool wanders(const FilterDesign& design, const Belief& belief, std::size_t place) const;

  /// The first time at which an input falls overdue, if that is no later than `until`.
  std::optional<Time> next_due(const FilterDesign& design, Time until);

  /// For a belief that is at that time, or past it.
  void doubt_overdue(const FilterDesign& design, Belief& belief);

  /// Someone has set the variable, so it is known.
  static void overrule(const FilterDesign& design, Belief& belief, std::size_t variable);

  /// Whether an input that is in doubt bears on this prediction.
  bool bear_on(const Belief& belief, std::span<const double> cross) const;

  /// At a reading. An input with no pace yet may have taken only as long as it has had to move by
  /// its whole size.
  void stir_first_gaps(const FilterDesign& design, Belief& belief) const;

  /// The asset has changed, so each such input may have jumped.
  void admit_jump(const FilterDesign& design, Belief& belief, std::span<const double> cross) const;

  void serialise(Archive& archive);

 private:
  struct Record {
    Time last = kDawn;
    double value = 0, low = 0, high = 0;
    double longest = 0;        ///< Of the latest gaps, in seconds.
    double gap = 0, step = 0;  ///< Running means: of the gap, and of the square of the step.
    int gaps = 0;
    bool overdue = false;
    bool unforeseen = false;  ///< It is on its way to a sample that is not known.

    double spread() const;
  };

  Time due(const FilterDesign& design, std::size_t place) const;
  Time late_from(const FilterDesign& design, std::size_t place) const;

  std::vector<Record> records_;  ///< For each of FilterDesign::watched.
  Time soonest_ = kDawn;         ///< None is due before. It only saves looking.
};

}  // namespace twind::estimation
