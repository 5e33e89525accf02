#include "estimation/identify/likelihood_search.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "estimation/identify/slow_errors.hpp"
#include "estimation/identify/whiteness.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

// The search reads this many samples, shared between the starts of all logs, and its last steps
// read this many. Most of the way to the sizes is gone on far fewer.
constexpr std::size_t kSamplesOfASearch = 200'000, kSamplesOfAConclusion = 2'000'000;
constexpr std::array<std::size_t, 2> kSamplesOfFirstStages{3000, 15'000};

// A climb takes as many steps as this many samples through one filter allow, but at least these.
constexpr double kWorkOfAClimb = 6e6;
constexpr int kFewestSteps = 4;

// Biases start from these lengths, as in biases_of(), and the better after these steps goes on.
constexpr std::array kLengthsOfBiases{0.15, 0.7};
constexpr int kStepsOfATrial = 3;

// A size is seen if it is this many of its standard errors.
constexpr double kSeen = 2;

// Of readings that are not wild, the gate may refuse this share, or these few.
constexpr double kShareRefused = 0.005;
constexpr std::size_t kFewRefused = 5;
constexpr int kMostRaises = 12;
constexpr double kLeastRaise = 1.5;

// A wild reading costs what one this many sd off does.
constexpr double kSdOfTheWild = 5;

double samples_in(std::span<const LogSegment> segments) {
  double samples = 0;
  for (const LogSegment& segment : segments) samples += static_cast<double>(segment.samples.size());
  return samples;
}

Candidate with_more(Candidate from, const Hyperparameters& more) {
  from.sizes.insert(from.sizes.end(), more.begin(), more.end());
  from.misfit = HUGE_VAL;
  return from;
}

/// Drops those from `first` on that the logs do not show. A bias goes with its decay.
bool drop_the_unseen(Candidate& trial, std::size_t first) {
  Hyperparameters kept(trial.sizes.begin(),
                       trial.sizes.begin() + static_cast<std::ptrdiff_t>(first));
  bool seen = false;
  for (const Hyperparameter& size : std::span(trial.sizes).subspan(first)) {
    if (size.kind != Hyperparameter::Kind::decay) seen = size.information > kSeen * kSeen;
    if (seen) kept.push_back(size);
  }
  if (kept.size() == trial.sizes.size()) return false;
  trial = with_more({trial.values, {}}, kept);
  return true;
}

/// Each over its sd, and times the root of its weight.
std::vector<std::span<const double>> innovations_of(const FitProblem& problem,
                                                    const FitPoint& point, std::size_t sensor,
                                                    bool of_forecasts) {
  std::vector<std::span<const double>> found;
  for (const ResidualSeries& series : problem.series) {
    if (series.sensor != sensor || series.kind != ResidualSeries::Kind::innovations) continue;
    if ((series.weight < 1) != of_forecasts || series.size == 0) continue;
    found.push_back(std::span(point.weighted).subspan(series.begin + 1, series.size - 1));
  }
  return found;
}

}  // namespace

LikelihoodSearch::LikelihoodSearch(const FitTask& task, const std::function<void()>& on_work,
                                   std::vector<std::string>& warnings)
    : task_(task), on_work_(on_work), warnings_(warnings) {}

/// Short logs leave their share to the long ones.
std::vector<LogSegment> LikelihoodSearch::starts_of_logs(const Numbers& values,
                                                         std::size_t samples) const {
  std::vector<std::size_t> sizes(task_.logs().size());
  std::ranges::transform(task_.logs(), sizes.begin(), &FitLog::training);
  std::ranges::sort(sizes);
  std::size_t share = 0;
  for (std::size_t k = 0; k < sizes.size(); ++k) {
    samples -= share = std::min(sizes[k], samples / (sizes.size() - k));
  }
  std::vector<LogSegment> segments;
  for (const FitLog& log : task_.logs()) {
    const auto start = std::span(log.samples).first(std::min(log.training, share));
    segments.push_back({task_.asset(segments.size(), values), {start.begin(), start.end()}});
  }
  return segments;
}

void LikelihoodSearch::choose_readings(const Candidate& from, std::size_t samples) {
  const std::vector<LogSegment> all = starts_of_logs(from.values, samples);
  read_ = static_cast<std::size_t>(samples_in(all));
  segments_ = without_wild_readings(with_hyperparameters(task_.settings(), from.sizes), all);
}

Candidate LikelihoodSearch::climb(const Candidate& from, Objective objective,
                                  int most_steps) const {
  const FitProblem problem = likelihood_problem(task_, segments_, from, objective, on_work_);
  Numbers start;
  double passes = 1 + static_cast<double>(from.sizes.size());
  if (objective == Objective::values_and_sizes) {
    start = from.values;
    for (const FreeValue& value : task_.free()) passes += value.log.value_or(0) == 0 ? 1 : 0;
  }
  if (objective == Objective::sizes_for_forecasts) passes *= 2;
  const std::size_t first_size = start.size();
  for (const Hyperparameter& size : from.sizes) start.push_back(size.value);
  const double steps =
      std::max<double>(kWorkOfAClimb / passes / samples_in(segments_), kFewestSteps);
  const auto found =
      minimise_misfit(problem, start, static_cast<int>(std::min<double>(steps, most_steps)));
  if (!found) return with_more(from, {});
  Candidate better = candidate_at(from, found->point.values);
  better.misfit = found->point.misfit;
  for (std::size_t i = 0; i < better.sizes.size(); ++i) {
    if (better.sizes[i].least == better.sizes[i].most) continue;
    better.sizes[i].information =
        found->information[first_size + i] * std::pow(better.sizes[i].value, 2);
  }
  return better;
}

std::optional<Candidate> LikelihoodSearch::tune(const Numbers& values) {
  std::vector<std::string> warnings;
  Candidate found{
      values, choose_hyperparameters(task_.settings(), starts_of_logs(values, kSamplesOfASearch),
                                     warnings)};
  for (std::string& warning : warnings) {
    if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(std::move(warning));
  }
  if (found.sizes.empty()) return std::nullopt;
  if (!chosen_) {
    for (const std::size_t samples : kSamplesOfFirstStages) {
      choose_readings(found, samples);
      found = climb(found, Objective::sizes);
      if (read_ + task_.logs().size() < samples) break;
    }
    choose_readings(found, kSamplesOfASearch);
  }
  found = climb(found, Objective::sizes);
  if (found.misfit == HUGE_VAL) return std::nullopt;
  chosen_ = true;
  return found;
}

Candidate LikelihoodSearch::maximise(const Candidate& from) const {
  return climb(from, Objective::values_and_sizes);
}

// By the Bayesian information criterion.
Candidate LikelihoodSearch::extend(Candidate from, bool with_values) const {
  const Objective objective = with_values ? Objective::values_and_sizes : Objective::sizes;
  const auto keep_if_better = [&](Candidate trial) {
    if (drop_the_unseen(trial, from.sizes.size())) {
      if (trial.sizes.size() == from.sizes.size()) return;
      trial = climb(trial, objective);
    }
    const auto added = static_cast<double>(trial.sizes.size() - from.sizes.size());
    if (trial.misfit + added * std::log(samples_in(segments_)) < from.misfit)
      from = std::move(trial);
  };
  if (const Hyperparameters wanders = wanders_of(task_, from.values); !wanders.empty()) {
    keep_if_better(climb(with_more(from, wanders), objective));
  }
  keep_if_better(with_biases(from, objective));
  return from;
}

Candidate LikelihoodSearch::with_biases(const Candidate& from, Objective objective) const {
  const Numbers errors = open_loop_sizes(task_, segments_, from.values).all;
  Candidate best = with_more(from, {});
  for (const double length : kLengthsOfBiases) {
    const Hyperparameters biases =
        biases_of(task_.settings(), segments_, from.sizes, errors, length);
    if (biases.empty()) return from;
    Candidate trial = climb(with_more(from, biases), Objective::sizes, kStepsOfATrial);
    if (trial.misfit < best.misfit) best = std::move(trial);
  }
  return best.misfit == HUGE_VAL ? from : climb(best, objective);
}

Calibration LikelihoodSearch::conclude(Candidate& found) {
  std::size_t samples = 0;
  for (const FitLog& log : task_.logs()) samples += log.training;
  if (samples > read_) choose_readings(found, kSamplesOfAConclusion);
  if (samples > read_) {
    warnings_.push_back(
        fmt::format("the likelihood is of {} samples, from the start of each log", read_));
  }
  const FitProblem problem =
      likelihood_problem(task_, segments_, found, Objective::values_and_sizes, on_work_);
  Numbers start = found.values;
  for (const Hyperparameter& size : found.sizes) start.push_back(size.value);
  const std::optional<FitOptimum> optimum = minimise_misfit(problem, start, 2 * kFewestSteps);
  if (!optimum)
    throw InputError("the filter fails late in the logs; shorten them, or mend the model");
  found = candidate_at(found, optimum->point.values);
  found.misfit = optimum->point.misfit;
  Calibration result{found.values, uncertainty_of(problem, optimum->point, judge(found).is_white()),
                     optimum->on_bound, optimum->converged};
  result.on_bound.resize(found.values.size());
  result.uncertainty.keep_first(found.values.size());
  return result;
}

Adequacy LikelihoodSearch::judge(const Candidate& found) const {
  Adequacy adequacy{.whiteness = Numbers(task_.settings().signals.size(), kNoValue)};
  const FitProblem problem =
      likelihood_problem(task_, segments_, found, Objective::sizes, on_work_);
  const std::optional<FitPoint> point = fit_point_at(problem, found.size_values());
  if (!point) return adequacy;
  for (std::size_t sensor = 0; sensor < task_.fused().size(); ++sensor) {
    adequacy.whiteness[task_.fused()[sensor]] =
        whiteness(innovations_of(problem, *point, sensor, false));
  }
  double readings = 0;
  for (const ResidualSeries& series : problem.series) {
    readings += series.size > 0 ? static_cast<double>(series.size - 1) / 2 : 0;
  }
  // A model gains nothing by calling more readings wild.
  const double wild = static_cast<double>(read_) - samples_in(segments_);
  const double usual = point->misfit / readings + std::log(2 * std::numbers::pi);
  adequacy.log_likelihood =
      -((readings + wild) * usual + wild * (kSdOfTheWild * kSdOfTheWild - 1)) / 2;
  adequacy.aic =
      2 * (static_cast<double>(found.values.size() + found.sizes.size()) - adequacy.log_likelihood);
  return adequacy;
}

/// Raises the least noise of each sensor whose errors have too heavy a tail for its gate. False if
/// none has.
bool LikelihoodSearch::cover_tails(Candidate& found) const {
  const FitProblem problem =
      likelihood_problem(task_, segments_, found, Objective::sizes, on_work_);
  const std::optional<FitPoint> point = fit_point_at(problem, found.size_values());
  bool raised = false;
  for (Hyperparameter& size : found.sizes) {
    const std::optional<double>& gate = task_.settings().signals[size.signal].gate;
    if (!point || size.kind != Hyperparameter::Kind::noise || !gate) continue;
    Numbers excesses;  // The variance that each reading lacks to pass.
    for (const ResidualSeries& series : problem.series) {
      if (series.kind != ResidualSeries::Kind::innovations ||
          task_.fused()[series.sensor] != size.signal)
        continue;
      for (std::size_t i = series.begin + 1; i < series.begin + series.size; ++i) {
        excesses.push_back(std::pow(point->residuals[i] / *gate, 2) -
                           std::exp(point->residuals[i + series.size]));
      }
    }
    const auto allowed =
        std::max(static_cast<std::size_t>(kShareRefused * static_cast<double>(excesses.size())),
                 kFewRefused);
    if (excesses.size() <= allowed) continue;
    const auto first_to_pass = excesses.begin() + static_cast<std::ptrdiff_t>(allowed);
    std::ranges::nth_element(excesses, first_to_pass, std::greater());
    if (*first_to_pass <= 0) continue;
    size.least = size.value = std::max(size.value + *first_to_pass, kLeastRaise * size.value);
    raised = true;
  }
  return raised;
}

Hyperparameters LikelihoodSearch::sizes_for_the_twin(Candidate tuned, bool model_follows,
                                                     Adequacy& adequacy) const {
  if (!adequacy.is_white()) {
    if (model_follows) bias_slow_outputs(task_, segments_, tuned);
    measure_wanders(task_, segments_, tuned);
    tuned = climb(tuned, Objective::sizes_for_forecasts);
  }
  Numbers& forecast_misses = adequacy.forecast_misses;
  for (int raises = 0; raises < kMostRaises && cover_tails(tuned);) ++raises;
  forecast_misses.assign(task_.settings().signals.size(), kNoValue);
  const FitProblem problem =
      likelihood_problem(task_, segments_, tuned, Objective::sizes_for_forecasts, on_work_);
  const std::optional<FitPoint> point = fit_point_at(problem, tuned.size_values());
  for (std::size_t sensor = 0; point && sensor < task_.fused().size(); ++sensor) {
    double squares = 0, count = 0;
    for (const std::span<const double> one : innovations_of(problem, *point, sensor, true)) {
      for (const double miss : one) squares += miss * miss;
      count += static_cast<double>(one.size());
    }
    forecast_misses[task_.fused()[sensor]] = std::sqrt(squares / count / kForecastWeight);
  }
  return tuned.sizes;
}

}  // namespace twind::estimation
