#include "estimation/identify/calibration.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "estimation/filter/covariance.hpp"
#include "estimation/identify/log_residuals.hpp"
#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

// Of a sensor's variance, the share that a fit may miss before a second search, or a warning.
constexpr double kMissWorthASearch = 0.1, kMissWorthAWarning = 0.2;

constexpr double kFirstClearance = 0.3;  // of the first guess's distance from a bound
constexpr int kMostHalvings = 8, kStepsOfAStage = 15;
constexpr std::size_t kStageReadingsPerValue = 4;

/// The share of each fused sensor's variance that is left in its residuals, not counting noise
/// that is new with each reading.
Numbers missed_shares(const FitTask& task, const FitProblem& problem, const FitPoint& point) {
  Numbers missed(task.fused().size()), spread(missed.size());
  for (std::size_t k = 0; k < problem.series.size(); ++k) {
    const ResidualSeries& series = problem.series[k];
    for (std::size_t i = series.begin + 1; i < series.begin + series.size; ++i) {
      missed[series.sensor] += point.residuals[i] * point.residuals[i - 1];
    }
    const FitLog& log = task.logs()[k / missed.size()];
    double count = 0, mean = 0;
    for (const Sample& sample : std::span(log.samples).first(log.training)) {
      if (!sample.is_of(task.fused()[series.sensor])) continue;
      const double value =
          series.wrap ? Wrap{*series.wrap}.nearest(sample.value, mean) : sample.value;
      const double off = value - mean;
      mean += off / ++count;
      spread[series.sensor] += off * (value - mean);
    }
  }
  for (std::size_t s = 0; s < missed.size(); ++s) {
    missed[s] = spread[s] > 0 ? missed[s] / spread[s] : 0;
  }
  return missed;
}

/// Fits the start of the logs, and then twice as much again and again. A short run has not yet
/// lost its phase or blown up, so it has fewer false minima.
Numbers values_by_stages(const FitTask& task, const OpenLoop& model, std::size_t readings,
                         const std::function<void()>& on_work) {
  Numbers values = task.first_guesses();
  for (int halvings = kMostHalvings; halvings > 0; --halvings) {
    if (readings >> halvings < kStageReadingsPerValue * values.size()) continue;
    const FitProblem stage = problem_of_logs(task, model, std::ldexp(1, -halvings), on_work);
    const auto found = minimise_misfit(stage, values, kStepsOfAStage);
    if (!found) continue;
    // What has had no effect so far waits for a later stage.
    const std::vector<Numbers> slopes = weighted_slopes(stage, found->point);
    for (std::size_t j = 0; j < values.size(); ++j) {
      const double move = found->point.values[j] - values[j];
      const double weight = dot(slopes[j], slopes[j]);
      if (move * move * weight > 1) values[j] = found->point.values[j];
    }
  }
  return values;
}

/// While the other values are far off, one may be driven so near its bound that it has no more
/// effect, and never come back. So the first steps keep clear of the bounds.
std::optional<FitOptimum> direct_optimum(const FitProblem& problem, const Numbers& guesses) {
  FitProblem inner = problem;
  for (FreeParameter& parameter : inner.parameters) {
    if (std::isfinite(parameter.min))
      parameter.min += kFirstClearance * (parameter.guess - parameter.min);
    if (std::isfinite(parameter.max))
      parameter.max -= kFirstClearance * (parameter.max - parameter.guess);
  }
  const auto near = minimise_misfit(inner, guesses, kStepsOfAStage);
  return near ? minimise_misfit(problem, near->point.values) : std::nullopt;
}

std::optional<FitOptimum> best_optimum(const FitTask& task, const OpenLoop& model,
                                       const FitProblem& problem,
                                       const std::function<void()>& on_work) {
  std::optional<FitOptimum> direct = direct_optimum(problem, task.first_guesses());
  if (direct && std::ranges::max(missed_shares(task, problem, direct->point)) < kMissWorthASearch) {
    return direct;
  }
  const std::size_t readings = problem.series.back().begin + problem.series.back().size;
  const auto staged =
      minimise_misfit(problem, values_by_stages(task, model, readings, on_work), kStepsOfAStage);
  // Values from a short stage may have wandered, so they must win by a clear margin.
  const bool wins = staged && (!direct || staged->point.misfit < direct->point.misfit - 1);
  return wins ? minimise_misfit(problem, staged->point.values) : direct;
}

/// To six digits, or more if the sd is that small.
double rounded_below(double value, double sd, const FreeParameter& parameter) {
  const double wanted = std::log10(std::abs(value) / sd) + 4;
  const int digits = wanted > 6 ? static_cast<int>(std::min(wanted, 17.0)) : 6;
  const std::string text = fmt::format("{:.{}g}", value, digits);
  return std::clamp(std::strtod(text.c_str(), nullptr), parameter.min, parameter.max);
}

std::vector<OpenLoopErrors> whole_runs(const FitTask& task, const OpenLoop& model,
                                       const Numbers& values) {
  std::vector<OpenLoopErrors> runs;
  runs.reserve(task.logs().size());
  for (std::size_t log = 0; log < task.logs().size(); ++log) {
    runs.push_back(model.run(task.given(log, values), task.logs()[log].samples));
  }
  return runs;
}

SensorErrors errors_of_sensor(const FitTask& task, std::size_t signal,
                              const std::vector<OpenLoopErrors>& before,
                              const std::vector<OpenLoopErrors>& after) {
  SensorErrors sums{0, 0, 0, 0};
  double held = 0;
  for (std::size_t k = 0; k < task.logs().size(); ++k) {
    const FitLog& log = task.logs()[k];
    for (std::size_t i = 0; i < log.samples.size(); ++i) {
      if (!log.samples[i].is_of(signal)) continue;
      (i < log.training ? sums.after : sums.held_out) += std::pow(after[k].errors[i], 2);
      if (i < log.training) {
        sums.before += std::pow(before[k].errors[i], 2);
        ++sums.readings;
      } else {
        ++held;
      }
    }
  }
  const auto count = static_cast<double>(sums.readings);
  return {sums.readings, std::sqrt(sums.before / count), std::sqrt(sums.after / count),
          std::sqrt(sums.held_out / held)};
}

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

void warn_of_values(const FitTask& task, const FitProblem& problem, Calibration& result) {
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
    const FreeParameter& parameter = problem.parameters[j];
    const bool low = result.values[j] - parameter.min < parameter.max - result.values[j];
    result.warnings.push_back(fmt::format(
        "{} rests on its bound, {} = {:g}, and the logs would take it further; check the bound and "
        "the model",
        task.label(j), low ? "min" : "max", low ? parameter.min : parameter.max));
  }
}

void warn_of_misfit(const FitTask& task, const Numbers& missed, Calibration& result) {
  for (std::size_t s = 0; s < missed.size(); ++s) {
    if (missed[s] < kMissWorthAWarning) continue;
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

}  // namespace

Calibration calibrate(const FitTask& task, const std::function<void()>& on_work) {
  const OpenLoop model(task.settings());
  const std::vector<OpenLoopErrors> before = whole_runs(task, model, task.first_guesses());
  const FitProblem problem = problem_of_logs(task, model, 1, on_work);
  const std::optional<FitOptimum> optimum = best_optimum(task, model, problem, on_work);
  if (!optimum) {
    const auto failed = std::ranges::find_if(
        before, [](const OpenLoopErrors& run) { return !run.failure.empty(); });
    throw InputError("the model cannot be run from the first guess; change that, or the model: " +
                     (failed == before.end() ? "its errors overflow" : failed->failure));
  }

  Calibration result;
  result.uncertainty = uncertainty_of(problem, optimum->point);
  result.on_bound = optimum->on_bound;
  result.values = optimum->point.values;
  for (std::size_t j = 0; j < result.values.size(); ++j) {
    result.values[j] =
        rounded_below(result.values[j], result.uncertainty.sds[j], problem.parameters[j]);
  }
  result.runs = whole_runs(task, model, result.values);
  result.sensors.resize(task.settings().signals.size());
  for (std::size_t signal = 0; signal < result.sensors.size(); ++signal) {
    result.sensors[signal] = errors_of_sensor(task, signal, before, result.runs);
  }
  if (!optimum->converged) {
    result.warnings.push_back(fmt::format(
        "the fit was still improving after {} steps; fit the result again", kMostFitSteps));
  }
  warn_of_values(task, problem, result);
  warn_of_misfit(task, missed_shares(task, problem, optimum->point), result);
  return result;
}

}  // namespace twind::estimation
