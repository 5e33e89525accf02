#include "estimation/identify/calibration.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/smoothing/smoother.hpp"

namespace twind::estimation {
namespace {

// Of a sensor's variance, the share that a fit may miss before a second search.
constexpr double kMissWorthASearch = 0.1;

// Of what the model misses with the spikes of inputs, less than this is left if they were wild.
constexpr double kShareLeftOfAMiss = 0.5;

constexpr double kFirstClearance = 0.3;  // of the first guess's distance from a bound
constexpr int kMostHalvings = 8, kStepsOfAStage = 15;
constexpr std::size_t kStageReadingsPerValue = 4;
constexpr std::size_t kStampsOfAStart = 30;

Numbers missed_at(const FitTask& task, const FitProblem& problem, const FitPoint& point) {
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
                         Numbers values, const std::function<void()>& on_work) {
  for (int halvings = kMostHalvings; halvings > 0; --halvings) {
    if (readings >> halvings < kStageReadingsPerValue * values.size()) continue;
    const FitProblem stage = open_loop_problem(task, model, std::ldexp(1, -halvings), on_work);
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
  for (std::size_t j = 0; j < guesses.size(); ++j) {
    FreeParameter& parameter = inner.parameters[j];
    if (std::isfinite(parameter.min))
      parameter.min += kFirstClearance * (guesses[j] - parameter.min);
    if (std::isfinite(parameter.max))
      parameter.max -= kFirstClearance * (parameter.max - guesses[j]);
  }
  const auto near = minimise_misfit(inner, guesses, kStepsOfAStage);
  return near ? minimise_misfit(problem, near->point.values) : std::nullopt;
}

std::optional<FitOptimum> best_optimum(const FitTask& task, const OpenLoop& model,
                                       const FitProblem& problem,
                                       const std::function<void()>& on_work) {
  const Numbers start = starting_values(task);
  std::optional<FitOptimum> direct = direct_optimum(problem, start);
  if (direct && std::ranges::max(missed_at(task, problem, direct->point)) < kMissWorthASearch) {
    return direct;
  }
  const std::size_t readings = problem.series.back().begin + problem.series.back().size;
  const auto staged = minimise_misfit(
      problem, values_by_stages(task, model, readings, start, on_work), kStepsOfAStage);
  // Values from a short stage may have wandered, so they must win by a clear margin.
  const bool wins = staged && (!direct || staged->point.misfit < direct->point.misfit - 1);
  return wins ? minimise_misfit(problem, staged->point.values) : direct;
}

}  // namespace

Numbers starting_values(const FitTask& task) {
  Numbers values = task.first_guesses();
  const Model& model = task.model();
  const auto is_vague = [&](const FreeValue& value) {
    return value.variable >= model.first_state() &&
           task.settings().tuning_of(value.variable).sd > 0 && !task.is_measured(value.variable);
  };
  if (std::ranges::none_of(task.free(), is_vague)) return values;
  FilterSettings settings = task.settings();
  for (std::size_t v = model.first_state(); v < model.first_output(); ++v) {
    settings.tuning(v).sd = settings.tuning(v).sd.value_or(0);
  }
  const FilterDesign design(std::move(settings));
  const Smoother smoother(design);
  for (std::size_t log = 0; log < task.logs().size(); ++log) {
    const FitLog& whole = task.logs()[log];
    const auto start =
        std::span(whole.samples)
            .first(std::min(whole.training, kStampsOfAStart * design.settings.signals.size()));
    std::optional<Report> first;
    smoother.run(
        {task.asset(log, values), {start.begin(), start.end()}},
        [&](Time, const Report& report) { first = first.value_or(report); }, [](double) {});
    for (std::size_t j = 0; first && j < values.size(); ++j) {
      const FreeValue& value = task.free()[j];
      if (value.log != log || !is_vague(value)) continue;
      const auto shown = std::ranges::find(design.shown, value.variable) - design.shown.begin();
      if (const double found = first->values.begin()[shown]; std::isfinite(found))
        values[j] = found;
    }
  }
  return values;
}

std::optional<Calibration> calibrate(const FitTask& task, const std::function<void()>& on_work) {
  const OpenLoop model(task.settings());
  const FitProblem problem = open_loop_problem(task, model, 1, on_work);
  const std::optional<FitOptimum> optimum = best_optimum(task, model, problem, on_work);
  if (!optimum) return std::nullopt;
  return Calibration{optimum->point.values, uncertainty_of(problem, optimum->point),
                     optimum->on_bound, optimum->converged};
}

FitTask without_wild_inputs(FitTask task, const std::function<void()>& on_work) {
  FitTask tamed = task;
  if (!tamed.drop_spikes_of_inputs()) return task;
  const auto missed = [&](const FitTask& one) {
    const std::optional<Calibration> found = calibrate(one, on_work);
    return found ? std::abs(std::ranges::max(missed_shares(one, found->values))) : HUGE_VAL;
  };
  if (missed(tamed) < kShareLeftOfAMiss * missed(task)) return tamed;
  return task;
}

Numbers missed_shares(const FitTask& task, const Numbers& values) {
  const OpenLoop model(task.settings());
  const std::function<void()> nothing = [] {};
  const FitProblem problem = open_loop_problem(task, model, 1, nothing);
  const std::optional<FitPoint> point = fit_point_at(problem, values);
  return point ? missed_at(task, problem, *point) : Numbers(task.fused().size(), 1);
}

}  // namespace twind::estimation
