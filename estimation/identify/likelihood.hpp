#pragma once

/// How well a filter with given values and sizes of errors foresees the readings of logs.

#include <span>
#include <vector>

#include "estimation/identify/hyperparameters.hpp"

namespace twind::estimation {

/// The errors of one forecast are much alike, so each counts for less than an innovation does.
inline constexpr double kForecastWeight = 0.1;

struct Candidate {
  Numbers values;  ///< One for each free value.
  Hyperparameters sizes;
  double misfit = HUGE_VAL;  ///< As in FitPoint.

  Numbers size_values() const {
    Numbers all(sizes.size());
    std::ranges::transform(sizes, all.begin(), &Hyperparameter::value);
    return all;
  }
};

/// What is to be found, and by what.
enum class Objective {
  values_and_sizes,  ///< By the likelihood of each reading, as predicted from those before it.
  sizes,

  /// Also by a forecast of each reading from further back, which has had only the inputs since.
  /// Each sensor's series of innovations in a log are followed by those of these forecasts.
  sizes_for_forecasts,
};

/// The textbook's filter, which learns no errors of its own and takes the free values as exact. But
/// unless they are to be found, a measured state starts from its reading, as a twin's does.
FilterSettings plain_filter(const FitTask& task, Objective objective);

/// Its parameters are the free values, if they are to be found, and then the sizes. `segments` has
/// a part of each log. Gates are off, as a filter could otherwise gain by refusing what it did not
/// foresee. All but `from` must outlive the problem.
FitProblem likelihood_problem(const FitTask& task, std::span<const LogSegment> segments,
                              const Candidate& from, Objective objective,
                              const std::function<void()>& on_work);

/// A point of that problem.
Candidate candidate_at(Candidate from, const Numbers& point);

/// The segments without the readings that the twin's own gate refuses as wild.
std::vector<LogSegment> without_wild_readings(const FilterSettings& settings,
                                              std::span<const LogSegment> segments);

}  // namespace twind::estimation
