#pragma once

#include <memory>
#include <span>
#include <string>

#include "estimation/identify/fit_task.hpp"

namespace twind {
class Dynamics;
}  // namespace twind

namespace twind::estimation {

/// A run may take this many solver steps, and this many more for each sample.
inline constexpr std::int64_t kOpenLoopSteps = 200'000, kOpenLoopStepsPerSample = 100;

/// How far the model alone is from a log.
struct OpenLoopErrors {
  /// For each sample, the reading less the model, wrapped if it is an angle. NaN for an input, and
  /// from a failure on.
  Numbers errors;
  std::string failure{};  ///< Empty if the run reached the end.
};

/// Runs a twin's model through the inputs of a log, with no correction. Safe to share between
/// threads.
class OpenLoop {
 public:
  /// The settings must outlive it.
  explicit OpenLoop(const FilterSettings& settings);

  OpenLoopErrors run(const GivenValues& given, std::span<const Sample> samples) const;

 private:
  const FilterSettings& settings_;
  std::shared_ptr<const Dynamics> dynamics_;
};

/// The least squares of the open-loop errors, over this share of what is fitted of each log. Its
/// arguments must outlive it.
FitProblem open_loop_problem(const FitTask& task, const OpenLoop& model, double share,
                             const std::function<void()>& on_work);

}  // namespace twind::estimation
