#include "estimation/diagnosis/fault_fit.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/diagnosis/hypotheses.hpp"

namespace twind::estimation {
namespace {

// A ramp has one more number to fit than a step, and must explain this much more.
constexpr double kPriceOfARamp = 5;

// A size is first tried at this share of the value. Less of an effect than this, in sd, is none.
constexpr double kFirstShare = 0.05;
constexpr double kLeastEffect = 0.05;

// A size goes this share of the way to a bound at most, and to this many times the value.
constexpr double kShareOfTheWay = 0.999;
constexpr double kLargestShare = 1000;

// A scan goes no further back once so many onsets in a row explain under half of a plain best.
constexpr int kPoorOnsetsToStop = 3;
constexpr double kPlainEvidence = 50;

constexpr int kMostSizeSteps = 8;
constexpr int kMostTimeSteps = 24;
constexpr double kFinestTimeStep = 0.1;  // stamps
constexpr double kWorthAStep = 0.1;

double price_of(const Fault& fault) { return fault.is_ramp() ? kPriceOfARamp : 0; }

/// Makes `slope` that of the line through two runs, and returns its square.
double secant(std::span<const double> from, std::span<const double> to, double step,
              std::vector<double>& slope) {
  slope.resize(from.size());
  for (std::size_t i = 0; i < from.size(); ++i) slope[i] = (to[i] - from[i]) / step;
  return dot(slope, slope);
}

}  // namespace

FaultFitter::FaultFitter(FaultReplay& replay, double earliest, double latest)
    : replay_(replay),
      earliest_(earliest),
      latest_(std::max(earliest, latest)),
      baseline_cost_(dot(replay.baseline(), replay.baseline())) {}

double FaultFitter::allowed(const Fault& fault, double size) const {
  const Hypothesis& hypothesis = fault.hypothesis;
  const SignalSettings* signal = signal_of(replay_.design(), hypothesis);
  const bool is_gain = hypothesis.of == Hypothesis::Of::gain;
  const int direction =
      (is_gain && signal->kind == SampleKind::input ? -1 : 1) * hypothesis.direction;
  if (size * direction < 0) return 0;
  if (signal != nullptr) return is_gain ? std::clamp(size, -kShareOfTheWay, kLargestShare) : size;
  const Variable& variable = replay_.design().model().variable(hypothesis.subject);
  const double value = replay_.value_at(hypothesis.subject, fault.onset);
  const double reach = value == 0 ? HUGE_VAL : kLargestShare * std::abs(value);
  return std::clamp(size, -std::min(reach, kShareOfTheWay * (value - variable.min)),
                    std::min(reach, kShareOfTheWay * (variable.max - value)));
}

/// One whose effect can be measured, or 0. What is 0 has no scale, so it is looked for.
double FaultFitter::first_size(Fault fault) {
  constexpr double kLeap = 100;
  constexpr int kMostLeaps = 8;
  const Hypothesis& hypothesis = fault.hypothesis;
  const SignalSettings* signal = signal_of(replay_.design(), hypothesis);
  double scale = 1;
  if (signal == nullptr ||
      (hypothesis.of == Hypothesis::Of::offset && signal->kind == SampleKind::input)) {
    scale = std::abs(replay_.value_at(variable_of(replay_.design(), hypothesis), latest_));
  } else if (hypothesis.of == Hypothesis::Of::offset) {
    const auto readings = replay_.readings();
    const auto own = std::ranges::find(readings, hypothesis.subject, &FaultReplay::Reading::signal);
    if (own == readings.end()) return 0;
    scale = own->sd / kFirstShare;
  }
  fault.onset = fault.full = earliest_;
  double size = scale > 0 ? kFirstShare * scale : std::pow(kLeap, -kMostLeaps / 2);
  for (int leap = 0; leap < (scale > 0 ? 1 : kMostLeaps); ++leap, size *= kLeap) {
    fault.size = allowed(fault, size) > 0 ? allowed(fault, size) : allowed(fault, -size);
    if (fault.size == 0 || !replay_.run(fault, trial_)) return 0;
    const double effect = std::sqrt(secant(replay_.baseline(), trial_, 1, slope_));
    if (effect > (scale > 0 ? kLeastEffect : 1)) return fault.size;
  }
  return 0;
}

FaultFit FaultFitter::rescaled(Fault fault) {
  const bool ran = fault.size != 0 && replay_.run(fault, trial_);
  const double square = ran ? secant(replay_.baseline(), trial_, fault.size, slope_) : 0;
  if (!(square * fault.size * fault.size > kLeastEffect * kLeastEffect))
    return {{fault.hypothesis}};
  const double pull = -dot(slope_, replay_.baseline());
  fault.size = allowed(fault, pull / square);
  return {fault, fault.size * (2 * pull - fault.size * square) - price_of(fault)};
}

FaultFitter::Outcome FaultFitter::improve(FaultFit& best, Fault trial, double onset, double full) {
  trial.onset = std::clamp(onset, earliest_, latest_);
  trial.full = full > onset ? std::clamp(full, trial.onset, replay_.last_position()) : trial.onset;
  const bool same = trial.onset == best.fault.onset && trial.full == best.fault.full;
  if (same && best.explained > 0) return {best.explained, false};
  FaultFit fit = rescaled(std::move(trial));
  const Outcome outcome{fit.explained, fit.explained > best.explained + kWorthAStep};
  if (outcome.is_better) best = std::move(fit);
  return outcome;
}

void FaultFitter::scan(FaultFit& fit) {
  Fault trial = fit.fault;
  fit = rescaled(trial);
  if (fit.fault.size == 0) trial.size = first_size(trial);
  if (trial.size == 0) return;
  double back = 0;
  for (int i = 0, poor = 0; latest_ - back / 2 >= earliest_ && poor < kPoorOnsetsToStop; ++i) {
    double explained = improve(fit, trial, latest_ - back, 0).explained;
    if (i % 2 == 1) {
      explained = std::max(explained,
                           improve(fit, trial, latest_ - back, replay_.last_position()).explained);
    }
    poor = fit.explained > kPlainEvidence && explained < fit.explained / 2 &&
                   latest_ - back < fit.fault.onset
               ? poor + 1
               : 0;
    back += std::max(1.0, back / 2);
  }
}

void FaultFitter::fit_size(FaultFit& fit) {
  Fault fault = fit.fault;
  fit = {{fault.hypothesis}};
  // A size that rests on proportion may be far too large, so it gets a second and a third chance.
  double cost = HUGE_VAL;
  for (int chance = 0; fault.size != 0; ++chance, fault.size /= 4) {
    if (replay_.run(fault, residuals_)) cost = dot(residuals_, residuals_);
    if (cost < baseline_cost_ || chance == 2) break;
  }
  if (!(cost < baseline_cost_)) return;
  Fault trial = fault;
  trial.size *= 1 - kFirstShare;
  double square = 0;
  for (int step = 0; step < kMostSizeSteps; ++step) {
    if (!replay_.run(trial, trial_)) {
      trial.size = (trial.size + fault.size) / 2;
      continue;
    }
    square = secant(residuals_, trial_, trial.size - fault.size, slope_);
    if (const double own = dot(trial_, trial_); own < cost) {
      cost = own;
      fault = trial;
      std::swap(residuals_, trial_);
    }
    trial.size = allowed(fault, fault.size - dot(slope_, residuals_) / square);
    if (!(std::pow(trial.size - fault.size, 2) * square > kWorthAStep)) break;
  }
  if (std::isnormal(square))
    fit = {fault, baseline_cost_ - cost - price_of(fault), 1 / std::sqrt(square)};
}

void FaultFitter::fit_times(FaultFit& fit) {
  FaultFit best = rescaled(fit.fault);
  if (best.fault.size == 0) return;
  improve(best, fit.fault, fit.fault.onset, replay_.last_position());
  const double middle = (best.fault.onset + best.fault.full) / 2;
  improve(best, fit.fault, middle, middle);
  double step =
      std::max({1.0, (latest_ - best.fault.onset) / 4, (best.fault.full - best.fault.onset) / 4});
  for (int i = 0; i < kMostTimeSteps && step >= kFinestTimeStep; ++i) {
    const Fault now = best.fault;
    const auto moves = [&](double onset, double full) {
      return improve(best, now, now.onset + onset * step, now.full + full * step).is_better;
    };
    const bool moved = moves(-1, -1) || moves(1, 1) || (step >= 1 && moves(-1, 1)) ||
                       (now.is_ramp() && (moves(1, -1) || moves(0, 1) || moves(0, -1)));
    if (!moved) step /= now.is_ramp() ? 3 : 2;
  }
  if (best.fault.onset == fit.fault.onset && best.fault.full == fit.fault.full) return;
  fit_size(best);
  if (best.explained > fit.explained) fit = std::move(best);
}

}  // namespace twind::estimation
