#include "estimation/identify/fit_warnings.hpp"

#include <fmt/format.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

// Of a sensor's variance.
constexpr double kMissWorthAWarning = 0.2;

// Forecasts whose errors are this many times their sd, or their sd this many times their errors.
constexpr double kDishonest = 2;

std::string unidentifiable_warning(const FitTask& task, const std::vector<std::size_t>& set) {
  std::vector<std::string> labels;
  labels.reserve(set.size());
  for (const std::size_t j : set) labels.push_back(task.label(j));
  return fmt::format(
      "{} and {} cannot be told apart: other values of them fit as well; fix one at a known "
      "value{}, or measure more",
      fmt::join(labels.begin(), labels.end() - 1, ", "), labels.back(),
      task.free()[set.back()].named ? " and leave it out of --free"
                                    : " (a start, by sd = 0 under [states])");
}

void warn_of_values(const FitTask& task, Fit& result) {
  // Named values come first, and starts that nobody asked for matter only through them.
  for (const auto& set : result.uncertainty.unidentifiable_sets) {
    if (task.free()[set.front()].named)
      result.warnings.push_back(unidentifiable_warning(task, set));
  }
  for (const std::size_t j : result.uncertainty.idle) {
    if (!task.free()[j].named) continue;
    result.warnings.push_back(
        fmt::format("{} has no effect on any fused sensor here, so the logs say nothing of it; "
                    "leave it out of --free, or try another first guess",
                    task.label(j)));
  }
  for (std::size_t j = 0; j < result.values.size(); ++j) {
    if (!result.on_bound[j] || !task.free()[j].named) continue;
    const Variable& parameter = task.model().variable(task.free()[j].variable);
    const bool low = result.values[j] - parameter.min < parameter.max - result.values[j];
    result.warnings.push_back(fmt::format(
        "{} rests on its bound, {} = {:g}, and the logs would take it further; check the bound and "
        "the model",
        task.label(j), low ? "min" : "max", low ? parameter.min : parameter.max));
  }
}

void warn_of_misfit(const FitTask& task, Fit& result) {
  const Numbers missed = missed_shares(task, result.values);
  for (std::size_t s = 0; s < missed.size(); ++s) {
    const bool is_explained = result.method == FitMethod::likelihood && result.adequacy.is_white();
    if (missed[s] < kMissWorthAWarning || is_explained) continue;
    result.warnings.push_back(fmt::format(
        "the fit follows {} poorly, so do not trust its values; look at --plot, then try another "
        "first guess, free more, or mend the model",
        in_quotes(task.settings().signals[task.fused()[s]].name)));
  }
  for (std::size_t log = 0; log < result.runs.size(); ++log) {
    if (result.runs[log].failure.empty()) continue;
    result.warnings.push_back(fmt::format("the fitted model fails before the end of {}: {}",
                                          task.logs()[log].name, result.runs[log].failure));
  }
}

void warn_of_forecasts(Fit& result) {
  for (const Hyperparameter& size : result.sizes) {
    if (size.kind != Hyperparameter::Kind::noise) continue;
    const double ratio = result.adequacy.forecast_misses[size.signal];
    const bool at_its_least = size.value < kDishonest * kDishonest * size.least;
    if (ratio > kDishonest || (ratio < 1 / kDishonest && !at_its_least)) {
      result.warnings.push_back(
          fmt::format("forecasts of {} miss by {:.2g} times their sd, so their bands are too {}; "
                      "the model may lack something that the sensor sees",
                      in_quotes(size.name), ratio, ratio > 1 ? "narrow" : "wide"));
    }
  }
}

}  // namespace

void add_warnings(const FitTask& task, Fit& fit) {
  if (!fit.converged)
    fit.warnings.emplace_back("the fit was still improving; fit the result again");
  warn_of_values(task, fit);
  warn_of_misfit(task, fit);
  warn_of_forecasts(fit);
}

}  // namespace twind::estimation
