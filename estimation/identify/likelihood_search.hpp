#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "estimation/identify/calibration.hpp"
#include "estimation/identify/likelihood.hpp"

namespace twind::estimation {

/// How well a candidate accounts for the logs. The lists have an entry for each signal, or none.
struct Adequacy {
  /// Innovations count as white down to this p-value.
  static constexpr double kLeastWhiteness = 1e-3;

  double log_likelihood = kNoValue, aic = kNoValue;
  Numbers whiteness{};
  Numbers forecast_misses{};  ///< The RMS of forecasts' errors over their sd.

  bool is_white() const {
    return std::ranges::none_of(whiteness, [](double p) { return p < kLeastWhiteness; });
  }
};

/// The steps of a fit by maximum likelihood (docs/reference/fit.md). Each gives a candidate that is
/// no worse than the one that it took.
class LikelihoodSearch {
 public:
  /// All must outlive this. It adds to `warnings` what it leaves out.
  LikelihoodSearch(const FitTask& task, const std::function<void()>& on_work,
                   std::vector<std::string>& warnings);

  /// The likeliest noises and drifts for these values. Empty if there are none to tune, or the
  /// filter fails.
  std::optional<Candidate> tune(const Numbers& values);

  /// Values and sizes together.
  Candidate maximise(const Candidate& from) const;

  /// With the wandering of parameters and the biases of sensors that the logs bear out.
  Candidate extend(Candidate from, bool with_values) const;

  Adequacy judge(const Candidate& found) const;

  /// Maximises over all the readings, if the search has read only some, and finds the uncertainty.
  Calibration conclude(Candidate& found);

  /// Unless the innovations are white, slow errors and forecasts count too. And the gate must
  /// refuse next to nothing but wild readings. Fills Adequacy::forecast_misses.
  Hyperparameters sizes_for_the_twin(Candidate tuned, bool model_follows, Adequacy& adequacy) const;

 private:
  std::vector<LogSegment> starts_of_logs(const Numbers& values, std::size_t samples) const;
  void choose_readings(const Candidate& from, std::size_t samples);
  Candidate climb(const Candidate& from, Objective objective, int most_steps = kMostFitSteps) const;
  Candidate with_biases(const Candidate& from, Objective objective) const;
  bool cover_tails(Candidate& found) const;

  const FitTask& task_;
  const std::function<void()>& on_work_;
  std::vector<std::string>& warnings_;
  bool chosen_ = false;               ///< The readings are, for good, so that misfits compare.
  std::vector<LogSegment> segments_;  ///< What is read of each log, without the wild readings.
  std::size_t read_ = 0;              ///< The samples, with them.
};

}  // namespace twind::estimation
