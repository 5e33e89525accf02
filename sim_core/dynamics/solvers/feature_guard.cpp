#include "sim_core/dynamics/solvers/feature_guard.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "sim_core/dynamics/events/bisection.hpp"

namespace twind {
namespace {

/// In one step, an argument or a divisor may move this many times its distance from the place where
/// it matters. So that place is approached in a geometric series, and never leapt.
constexpr double kMostSweep = 4;

/// A cubic must give a gap to this share of its distance from zero.
constexpr double kFit = 0.01;

/// A feature that moves less than this many times the tolerance shows only the method's own error.
constexpr double kNoiseMargin = 10;

/// Kinks that are crossed this close together enclose nothing.
constexpr double kTogether = 1e-8;  // seconds

/// A swing about a surface counts as over once it is this share of the states' size.
constexpr double kCalm = 1e-3;

int sign_of(double value) { return (value > 0 ? 1 : 0) - (value < 0 ? 1 : 0); }

/// A feature through a trial, at the samples and where it turns round. It runs one way between
/// them.
struct Path {
  explicit Path(const Cubic::Samples& samples) : cubic(samples) {
    for (std::size_t i = 0; i < samples.size(); ++i)
      points[count++] = {Cubic::kFractions[i], samples[i]};
    for (const double turn : cubic.turns()) {
      if (!(turn > 0 && turn < 1)) continue;
      std::size_t at = count++;
      for (; points[at - 1].first > turn; --at) points[at] = points[at - 1];
      points[at] = {turn, cubic(turn)};
    }
    for (std::size_t i = 0; i < count; ++i) {
      least = std::min(least, points[i].second);
      most = std::max(most, points[i].second);
    }
  }

  /// Its least distance from zero.
  double clearance() const { return std::max({least, -most, 0.0}); }

  /// The fraction at which the cubic is zero, between a point and the one before.
  double root(std::size_t point) const {
    constexpr int kHalvings = 50;
    double low = points[point - 1].first, high = points[point].first;
    for (int i = 0; i < kHalvings; ++i) {
      const double middle = (low + high) / 2;
      (sign_of(cubic(middle)) == sign_of(points[point - 1].second) ? low : high) = middle;
    }
    return high;
  }

  Cubic cubic;
  std::array<std::pair<double, double>, Cubic::kFractions.size() + 2> points{};
  std::size_t count = 0;
  double least = HUGE_VAL, most = -HUGE_VAL;
};

double fourth(double ratio) { return ratio * ratio * ratio * ratio; }

/// Whether it stays well clear of zero, as a feature does in most steps.
bool is_far(const Cubic::Samples& samples) {
  const auto [least, most] = std::ranges::minmax(samples);
  return !(std::max(least, -most) <= most - least) || most == least;
}

/// A gap must fit well enough to show its first crossing, or to rule one out.
double fit_error(const Path& path, const Cubic::Samples& samples, double noise) {
  const auto crosses = [&](double value) { return sign_of(value) != sign_of(samples[0]); };
  double clearance = path.cubic.size;
  for (std::size_t i = 1; i < path.count && std::ranges::none_of(samples, crosses); ++i) {
    clearance = std::min(clearance, std::abs(path.points[i].second));
  }
  return path.cubic.misfit / (kFit * clearance + noise + 1e-9 * path.cubic.size);
}

}  // namespace

FeatureGuard::FeatureGuard(std::shared_ptr<const CompiledModel> compiled)
    : compiled_(std::move(compiled)),
      features_(&compiled_->features()),
      registers_(idle() ? std::vector<double>() : make_registers(compiled_->graph())),
      noise_(features_->all.size()) {
  kinks_.reserve(noise_.size() * (Cubic::kFractions.size() + 1));
}

void FeatureGuard::load(const Context& context, const SampledTrial& trial, Duration ahead) {
  compiled_->load(context, registers_, compiled_->steps_use_hour(), ahead);
  if (ahead > Duration()) trial.states_after(ahead, compiled_->model().states_in(registers_));
  for (const Switches::Surface& surface : compiled_->switches().surfaces) {
    registers_[surface.side] = trial.mode(surface.side);
    registers_[surface.sliding] = trial.mode(surface.sliding);
  }
}

double FeatureGuard::error(const Context& context, const SampledTrial& trial,
                           const Tolerance& tolerance) {
  std::ranges::fill(noise_, 0);
  if (const double error = measure_error(context, trial); error <= 1) return error;
  load(context, trial, {});
  run(features_->with_gradients, registers_.data(), &context.past);
  for (const auto& [feature, state, slope] : features_->gradients) {
    const double size = std::abs(context.values[compiled_->model().first_state() + state]);
    const double noise = kNoiseMargin * std::abs(registers_[slope]) *
                         (tolerance.floor(state) + tolerance.relative * size);
    if (std::isfinite(noise)) noise_[feature] += noise;
  }
  return measure_error(context, trial);
}

double FeatureGuard::measure_error(const Context& context, const SampledTrial& trial) {
  double error = 0;
  kinks_.clear();
  for (std::size_t i = 0; i < noise_.size(); ++i) {
    const Features::Kind kind = features_->all[i].kind;
    const Cubic::Samples samples = trial.samples(i);
    if (kind == Features::Kind::row) {
      const auto [first, last] = std::ranges::minmax(samples);
      if (last - first > 1) error = std::max(error, fourth(last - first));
      continue;
    }
    // One that fails, in a branch that is not taken, hides nothing.
    const auto is_finite = [](double value) { return std::isfinite(value); };
    if (is_far(samples) || !std::ranges::all_of(samples, is_finite)) continue;
    const Path path(samples);
    if (path.most - path.least <= noise_[i]) continue;
    if (kind == Features::Kind::argument || kind == Features::Kind::divisor) {
      const double reach =
          path.clearance() + (kind == Features::Kind::argument ? 1 : 0) + noise_[i];
      error = std::max(error, fourth((path.most - path.least) / (kMostSweep * reach)));
      continue;
    }
    error = std::max(error, fit_error(path, samples, noise_[i]));
    for (std::size_t at = 1; kind == Features::Kind::kink && at < path.count; ++at) {
      if (path.points[at - 1].second * path.points[at].second < 0) kinks_.push_back(path.root(at));
    }
  }
  // The trial should end between the first two, where its last stage sees what they enclose.
  std::ranges::sort(kinks_);
  const double together = kTogether / to_seconds(trial.length());
  const auto second =
      std::ranges::find_if(kinks_, [&](double at) { return at > kinks_[0] + together; });
  if (second != kinks_.end()) return std::max(error, fourth(2 / (kinks_[0] + *second)));
  if (error > 1 || kinks_.empty() || !dips_at(context, trial, kinks_[0])) return error;
  return fourth(2);
}

/// No cubic shows the tip of a V, as of abs(x) - 1, so the features are looked at on the kink
/// itself.
bool FeatureGuard::dips_at(const Context& context, const SampledTrial& trial, double fraction) {
  load(context, trial, from_seconds(fraction * to_seconds(trial.length())));
  run(features_->values, registers_.data(), &context.past);
  for (std::size_t i = 0; i < noise_.size(); ++i) {
    const auto [kind, node] = features_->all[i];
    const auto [least, most] = std::ranges::minmax(trial.samples(i));
    const double width = (kind == Features::Kind::argument ? 1 : 0) + noise_[i];
    const double clearance = std::max(least, -most);
    const double there = least > 0 ? registers_[node] : -registers_[node];
    if (kind != Features::Kind::row && clearance > width && there + width < clearance / 2)
      return true;
  }
  return false;
}

std::optional<FeatureGuard::Crossing> FeatureGuard::first_crossing(const Context& context,
                                                                   const SampledTrial& trial) {
  std::optional<Crossing> first;
  const double seconds = to_seconds(trial.length());
  for (std::size_t i = 0; i < compiled_->switches().surfaces.size(); ++i) {
    const Cubic::Samples samples = trial.samples(i);
    if (is_far(samples)) continue;
    const auto has_crossed = [&](Duration ahead) {
      load(context, trial, ahead);
      run(features_->values, registers_.data(), &context.past);
      return sign_of(registers_[features_->all[i].node]) != sign_of(samples[0]);
    };
    const Path path(samples);
    for (std::size_t at = 1; at < path.count; ++at) {
      if (sign_of(path.points[at].second) == sign_of(samples[0])) continue;
      const Duration most = first ? first->after : trial.length();
      const auto instant = [&](double fraction) {
        return std::clamp(from_seconds(fraction * seconds), Duration(1), most);
      };
      Duration low{}, high = instant(path.points[at].first);
      if (!has_crossed(high)) continue;
      // The cubic's root is right to the nanosecond if the gap is linear in the states.
      const Duration guess = instant(path.root(at));
      for (const Duration probe : {guess, guess - Duration(1), guess + Duration(1)}) {
        if (probe > low && probe < high) (has_crossed(probe) ? high : low) = probe;
      }
      first = {bisect(low, high, has_crossed), i};
      break;
    }
  }
  return first;
}

void FeatureGuard::calm(Context& context, const SampledTrial& trial, std::size_t surface,
                        const Tolerance& tolerance) {
  const Switches::Surface& crossed = compiled_->switches().surfaces[surface];
  const std::span<const Partial> changes = crossed.calming;
  if (changes.empty() || trial.mode(crossed.near) == 1) return;  // It is leaving.
  load(context, trial, {});
  run(compiled_->switches().calming, registers_.data(), &context.past);
  const std::span<double> states = compiled_->model().states_in(context.values);
  const auto is_small = [&](const Partial& change) {
    if (crossed.is_direct) return registers_[crossed.near] == 1;  // Not if the gap has jumped.
    const double allowed =
        kCalm * std::abs(states[change.row]) + tolerance.negligible * tolerance.floor(change.row);
    return std::abs(registers_[change.node]) <= allowed;
  };
  if (!std::ranges::all_of(changes, is_small)) return;
  for (const Partial& change : changes) states[change.row] += registers_[change.node];
}

}  // namespace twind
