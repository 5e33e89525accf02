#include "estimation/identify/fit.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "estimation/identify/fit_warnings.hpp"
#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

// The model alone follows the logs if it misses less than this share of each sensor's variance.
constexpr double kFollows = 0.1;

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

/// A random-effects model: the spread between the logs, less what their own errors explain of it,
/// and the error of the mean.
Prior pooled_prior(const FitTask& task, const Fit& fit, std::size_t first) {
  const auto count = static_cast<double>(task.logs().size());
  double mean = 0, scatter = 0, own = 0;
  for (std::size_t j = first; j < first + task.logs().size(); ++j) mean += fit.values[j] / count;
  for (std::size_t j = first; j < first + task.logs().size(); ++j) {
    scatter += std::pow(fit.values[j] - mean, 2) / (count - 1);
    own += std::pow(fit.uncertainty.sds[j], 2) / count;
  }
  const double sd = std::sqrt(std::max(scatter - own, 0.0) + std::max(scatter, own) / count);
  return {first, rounded_below(mean, sd, task.parameters()[first]), sd, true};
}

std::vector<Prior> priors_of(const FitTask& task, const Fit& fit) {
  std::vector<Prior> priors;
  for (std::size_t j = 0; j < fit.values.size(); ++j) {
    const FreeValue& value = task.free()[j];
    if (!value.named || value.log.value_or(0) != 0) continue;
    const bool pools =
        value.log && task.logs().size() > 1 && value.variable < task.model().first_state();
    priors.push_back(pools ? pooled_prior(task, fit, j)
                           : Prior{j, fit.values[j], fit.uncertainty.sds[j]});
  }
  return priors;
}

[[noreturn]] void refuse_first_guess(const std::vector<OpenLoopErrors>& runs) {
  const auto failed =
      std::ranges::find_if(runs, [](const OpenLoopErrors& run) { return !run.failure.empty(); });
  throw InputError("the model cannot be run from the first guess; change that, or the model: " +
                   (failed == runs.end() ? "its errors overflow" : failed->failure));
}

/// Finds the values by both methods as far as that is needed, and chooses.
class Contest {
 public:
  Contest(const FitTask& task, FitMethod asked, const std::function<void()>& on_work, Fit& result)
      : task_(task),
        asked_(asked),
        result_(result),
        simulated_(calibrate(task, on_work)),
        follows_(simulated_ &&
                 std::ranges::max(missed_shares(task, simulated_->values)) < kFollows),
        search_(task, on_work, result.warnings) {}

  /// False if the model runs by neither.
  bool decide() {
    std::optional<Candidate> start, best;
    if (simulated_) start = search_.tune(simulated_->values);
    if (asked_ != FitMethod::simulation) best = most_likely(start);
    if (!best && asked_ == FitMethod::likelihood && simulated_) {
      throw InputError({"--method"},
                       "the logs give no likelihood: the filter fails on them, or no sensor has "
                       "20 readings that differ; use --method simulation");
    }
    // The likelihood is efficient if the model is right. If it is not, it favours what is quick
    // over what lasts, and forecasts want the latter.
    const bool must = asked_ == FitMethod::likelihood || !follows_;
    const auto adopts = [&](const Candidate& found) {
      const bool suits = must || is_white(found);
      if (suits) adopt_likelihood(found);
      return suits;
    };
    if (best && (must || is_white(*best)) && adopts(search_.extend(*best, true))) return true;
    if (!simulated_) return false;
    if (start) start = search_.extend(*start, false);
    if (start && best && is_white(*start) && adopts(search_.maximise(*start))) return true;
    static_cast<Calibration&>(result_) = *simulated_;
    if (start) adopt_sizes(*start);
    explain(best ? "the model alone follows the logs, and the filter's innovations are not white, "
                   "so their likelihood would mislead"
                 : "the logs give no likelihood");
    return true;
  }

 private:
  bool is_white(const Candidate& found) const { return search_.judge(found).is_white(); }

  // An open-loop fit that misses much may be further from the truth than the first guess.
  std::optional<Candidate> most_likely(const std::optional<Candidate>& start) {
    std::optional<Candidate> best;
    if (start) best = search_.maximise(*start);
    if (const auto guessed = follows_ ? std::nullopt : search_.tune(starting_values(task_))) {
      Candidate other = search_.maximise(*guessed);
      if (!best || other.misfit < best->misfit) best = std::move(other);
    }
    return best;
  }

  void adopt_likelihood(Candidate found) {
    result_.method = FitMethod::likelihood;
    static_cast<Calibration&>(result_) = search_.conclude(found);
    adopt_sizes(found);
    explain(
        follows_
            ? "the filter's innovations are white, so the model and its noise account for the logs"
            : "the model alone cannot follow the logs, as when something that is not measured "
              "moves the asset");
  }

  void adopt_sizes(const Candidate& found) {
    result_.adequacy = search_.judge(found);
    result_.sizes = search_.sizes_for_the_twin(found, follows_, result_.adequacy);
  }

  void explain(std::string_view reason) {
    if (asked_ == FitMethod::automatic) result_.reason = reason;
  }

  const FitTask& task_;
  FitMethod asked_;
  Fit& result_;
  std::optional<Calibration> simulated_;
  bool follows_;
  LikelihoodSearch search_;
};

}  // namespace

Fit fit(const FitTask& task, FitMethod method, const std::function<void()>& on_work) {
  const OpenLoop model(task.settings());
  const std::vector<OpenLoopErrors> before = whole_runs(task, model, task.first_guesses());
  Fit result;
  if (!Contest(task, method, on_work, result).decide()) refuse_first_guess(before);
  const std::vector<FreeParameter> parameters = task.parameters();
  for (std::size_t j = 0; j < result.values.size(); ++j) {
    result.values[j] = rounded_below(result.values[j], result.uncertainty.sds[j], parameters[j]);
  }
  result.priors = priors_of(task, result);
  result.runs = whole_runs(task, model, result.values);
  for (std::size_t signal = 0; signal < task.settings().signals.size(); ++signal) {
    result.sensors.push_back(errors_of_sensor(task, signal, before, result.runs));
  }
  add_warnings(task, result);
  return result;
}

}  // namespace twind::estimation
