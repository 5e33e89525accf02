#include "estimation/identify/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/filter/filter_state.hpp"
#include "estimation/identify/log_residuals.hpp"

namespace twind::estimation {
namespace {

// A forecast runs for this many times the square root of the number of instants in its segment, so
// that a longer log gives both longer forecasts and more of them.
constexpr double kForecastLength = 4;

// The filter's solver is less exact than the open loop's.
constexpr double kNudgeInAFilter = 1e-4;

// In misfit.
constexpr double kSettledValues = 0.02, kSettledSizes = 0.1;

bool is_fused(const FilterSettings& settings, const Sample& sample) {
  return sample.kind == SampleKind::sensor && settings.signals[sample.signal].fuse;
}

PerThread<Kalman> workspace_for(const FilterDesign& design) {
  return PerThread<Kalman>([&design] { return std::make_unique<Kalman>(design); });
}

/// One pass of a filter over a segment, which gives the residuals of its series.
class InnovationPass {
 public:
  InnovationPass(FilterSettings settings, bool forecasts)
      : design_(std::move(settings)),
        width_(forecasts ? 4 : 2),
        series_(width_ * design_.fused.size()) {}

  std::optional<Numbers> run(const Asset& asset, std::span<const Sample> samples) {
    FilterState filter(kalman_, asset), forecast(filter);
    const std::size_t signals = design_.settings.signals.size();
    const double instants = static_cast<double>(samples.size()) / static_cast<double>(signals);
    const std::size_t length =
        signals * static_cast<std::size_t>(kForecastLength * std::sqrt(instants) + 1);
    std::size_t age = length;  // Of the forecast, in samples.
    Notices notices;
    for (std::size_t i = 0; i < samples.size(); ++i, ++age) {
      const Sample& sample = samples[i];
      const Verdict verdict = filter.feed_first(samples.subspan(i), notices);
      const bool scored = is_fused(design_.settings, sample);
      const bool failed = sample.kind != SampleKind::setting &&
                          std::ranges::count(notices, NoticeKind::reset, &Notice::kind) > 0;
      if (failed || (scored && verdict.refused)) return std::nullopt;
      if (scored) add(sample, 0, verdict.normalised_innovation * verdict.sd, verdict.sd);
      if (width_ > 2) {
        const bool starts = scored && (std::isnan(verdict.sd) || series_of(sample, 2).empty());
        if (starts) add(sample, 2, 0, 1);
        if (scored && !starts) score_forecast(forecast, sample);
        if (starts || age >= length) {
          forecast = filter;
          age = 0;
        } else if (!scored) {
          forecast.feed_first(samples.subspan(i), notices);
        }
      }
      notices.clear();
    }
    Numbers residuals;
    for (const Numbers& one : series_) residuals.insert(residuals.end(), one.begin(), one.end());
    return residuals;
  }

 private:
  Numbers& series_of(const Sample& reading, std::size_t which) {
    return series_[width_ * design_.place_of(reading.signal) + which];
  }

  /// A reading of which nothing was expected costs nothing.
  void add(const Sample& reading, std::size_t which, double error, double sd) {
    const bool known = std::isfinite(error) && std::isnormal(sd);
    series_of(reading, which).push_back(known ? error : 0);
    series_of(reading, which + 1).push_back(known ? 2 * std::log(sd) : 0);
  }

  void score_forecast(FilterState& forecast, const Sample& reading) {
    Notices ignored;
    settle(forecast, reading.time, ignored);
    kalman_->innovation(forecast.belief(), reading.signal, reading.value, innovation_);
    add(reading, 2, innovation_.value, innovation_.sd());
  }

  FilterDesign design_;
  PerThread<Kalman> kalman_ = workspace_for(design_);
  std::size_t width_;  ///< The series of each sensor.
  std::vector<Numbers> series_;
  Innovation innovation_;
};

std::vector<ResidualSeries> series_in(const FitTask& task, std::span<const LogSegment> segments,
                                      bool forecasts) {
  using enum ResidualSeries::Kind;
  std::vector<ResidualSeries> series;
  std::size_t begin = 0;
  for (const LogSegment& segment : segments) {
    std::vector<std::size_t> counts(task.settings().signals.size());
    for (const Sample& sample : segment.samples) {
      if (sample.kind == SampleKind::sensor) ++counts[sample.signal];
    }
    for (std::size_t sensor = 0; sensor < task.fused().size(); ++sensor) {
      const std::size_t signal = task.fused()[sensor], size = counts[signal];
      for (const double weight : forecasts ? Numbers{1, kForecastWeight} : Numbers{1}) {
        series.push_back(
            {sensor, begin, size, task.settings().signals[signal].wrap, innovations, weight});
        series.push_back({sensor, begin + size, size, {}, log_variances});
        begin += 2 * size;
      }
    }
  }
  return series;
}

/// A refused reading that lies between what was expected of the one before and of the one after is
/// only early or late, as when a logger reads its channels in turn. That is noise.
bool is_mistimed(const SignalSettings& signal, std::span<const std::pair<double, Verdict>> three) {
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const auto& [reading, verdict] : three) {
    low = std::fmin(low, reading - verdict.residual);
    high = std::fmax(high, reading - verdict.residual);
  }
  const auto& [reading, verdict] = three[1];
  const double margin = signal.gate.value_or(0) * verdict.sd;
  return reading >= low - margin && reading <= high + margin;
}

}  // namespace

FilterSettings plain_filter(const FitTask& task, Objective objective) {
  FilterSettings settings = task.settings();
  for (SignalSettings& signal : settings.signals) signal.gate.reset();
  for (std::size_t v = task.model().first_state(); v < task.model().first_output(); ++v) {
    settings.tuning(v).drift = settings.tuning(v).drift.value_or(0);
  }
  for (const FreeValue& value : task.free()) {
    const bool is_read =
        objective != Objective::values_and_sizes && task.is_measured(value.variable);
    settings.tuning(value.variable).sd = is_read ? std::nullopt : std::optional(0.0);
  }
  return settings;
}

FitProblem likelihood_problem(const FitTask& task, std::span<const LogSegment> segments,
                              const Candidate& from, Objective objective,
                              const std::function<void()>& on_work) {
  const bool forecasts = objective == Objective::sizes_for_forecasts;
  FitProblem problem{.parameters = {},
                     .series = series_in(task, segments, forecasts),
                     .resolutions = {},
                     .residuals = {},
                     .nudge = kNudgeInAFilter,
                     .settled = kSettledSizes};
  std::vector<std::optional<std::size_t>> owners;
  if (objective == Objective::values_and_sizes) {
    problem.parameters = task.parameters();
    problem.settled = kSettledValues;
    owners = task.owners();
  }
  for (const Hyperparameter& size : from.sizes) {
    problem.parameters.push_back({size.value, size.least, size.most, true});
  }
  owners.resize(problem.parameters.size());
  const auto run = [&task, segments, from, forecasts, plain = plain_filter(task, objective)](
                       const Numbers& point, std::size_t log) {
    const Candidate here = candidate_at(from, point);
    return InnovationPass(with_hyperparameters(plain, here.sizes), forecasts)
        .run(task.asset(log, here.values), segments[log].samples);
  };
  problem.residuals = residuals_by_log(segments.size(), std::move(owners), run, on_work);
  return problem;
}

Candidate candidate_at(Candidate from, const Numbers& point) {
  const std::size_t values = point.size() - from.sizes.size();
  std::copy_n(point.begin(), values, from.values.begin());
  for (std::size_t i = 0; i < from.sizes.size(); ++i) from.sizes[i].value = point[values + i];
  return from;
}

std::vector<LogSegment> without_wild_readings(const FilterSettings& settings,
                                              std::span<const LogSegment> segments) {
  const FilterDesign design(settings);
  const PerThread<Kalman> kalman = workspace_for(design);
  std::vector<LogSegment> tame;
  tame.reserve(segments.size());
  for (const LogSegment& segment : segments) {
    FilterState state(kalman, segment.asset);
    std::vector<std::vector<std::pair<double, Verdict>>> heard(settings.signals.size(), {{}});
    Notices ignored;
    for (std::span<const Sample> rest = segment.samples; !rest.empty(); rest = rest.subspan(1)) {
      const Verdict verdict = state.feed_first(rest, ignored);
      if (is_fused(settings, rest[0])) heard[rest[0].signal].emplace_back(rest[0].value, verdict);
      ignored.clear();
    }
    for (auto& readings : heard) readings.emplace_back();
    std::vector<std::size_t> counts(heard.size());
    std::vector<Sample>& kept = tame.emplace_back(LogSegment{segment.asset}).samples;
    for (const Sample& sample : segment.samples) {
      if (is_fused(settings, sample)) {
        const std::size_t before = counts[sample.signal]++;
        const auto three = std::span(heard[sample.signal]).subspan(before, 3);
        // No gate saw the first, which may have been the wild one.
        if (before == 0 && three[2].second.refused) continue;
        if (three[1].second.refused && !is_mistimed(settings.signals[sample.signal], three))
          continue;
      }
      kept.push_back(sample);
    }
  }
  return tame;
}

}  // namespace twind::estimation
