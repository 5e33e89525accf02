#include "estimation/filter/curved_sensor.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "estimation/kalman/kalman.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

// As shares of the noise's variance: a curve that is only rounding, one that secants will do for,
// and a fall in cost that ends the iteration.
constexpr double kStraight = 1e-9;
constexpr double kGentle = 0.25;
constexpr double kSettled = 1e-3;

constexpr int kMostIterations = 20;
constexpr int kMostHalvings = 10;

// A bound is approached to this share of the way, as a table may have no slope at its very end.
constexpr double kShortOfABound = 1 - 1e-9;

// Secants span this many sd each way, where a normal distribution has its sigma points.
constexpr double kSigmaPoint = std::numbers::sqrt3;

// The factor that follows a slope also changes the secant, and is found by the secant method.
constexpr double kMostStretch = 2;
constexpr int kRoundsOfAStretch = 6;

}  // namespace

void CurvedSensor::relinearise(Belief& belief, double reading, Innovation& innovation) {
  const double noise = innovation.noise_variance;
  tangent_ = innovation;
  moved_.assign(belief.first_error(), 0);
  take_secants(belief, innovation, false);
  aim(innovation);
  there_.signal = innovation.signal;
  const double residual = innovation.noise_variance * innovation.value / innovation.variance();
  const double excess = miss_after(belief, reading, noise, there_) - residual;
  innovation.is_curved |= excess * excess > kStraight * noise;
  if (excess * excess <= kGentle * innovation.noise_variance) return;
  innovation = tangent_;
  iterate(belief, reading, innovation);
  aim(innovation);
  go(belief);
  take_secants(belief, innovation, true);
  come_back(belief);
  innovation.is_curved = true;
}

void CurvedSensor::aim(const Innovation& innovation) {
  move_ = innovation.cross;
  for (double& entry : move_) entry *= innovation.value / innovation.variance();
}

/// Moves the best guess, as far as its bounds allow, until come_back().
void CurvedSensor::go(Belief& belief) {
  const FilterDesign& design = kalman_.design();
  home_.resize(moved_.size());
  for (std::size_t c = 0; c < moved_.size(); ++c) {
    const Variable& variable = design.model().variable(design.augmented[c].variable);
    double& value = belief.context.values[design.augmented[c].variable];
    home_[c] = value;
    moved_[c] = std::clamp(move_[c], kShortOfABound * (variable.min - value),
                           kShortOfABound * (variable.max - value));
    value += moved_[c];
  }
}

void CurvedSensor::come_back(Belief& belief) const {
  for (std::size_t c = 0; c < home_.size(); ++c) {
    belief.context.values[kalman_.design().augmented[c].variable] = home_[c];
  }
}

/// Linearises `there` at the end of the move, and returns by how much the reading is missed there.
/// Past a bound, the sensor is taken to go on as it does at it.
double CurvedSensor::miss_after(Belief& belief, double reading, double noise, Innovation& there) {
  go(belief);
  kalman_.innovation(belief, there.signal, reading, there);
  come_back(belief);
  there.noise_variance = noise;
  there.value += dot(moved_, there.gradient);
  return there.value - dot(there.gradient, move_);
}

void CurvedSensor::iterate(Belief& belief, double reading, Innovation& best) {
  const double noise = best.noise_variance;
  weights_.assign(belief.size(), 0);
  tried_.resize(belief.size());
  double least = best.value * best.value / noise;
  for (int iteration = 0, halvings = 0; iteration < kMostIterations && halvings <= kMostHalvings;) {
    TimeSlice::interruption_point(static_cast<double>(2 * belief.size() * belief.size()));
    for (std::size_t c = 0; c < tried_.size(); ++c) {
      const double whole = best.gradient[c] * best.value / best.variance();
      tried_[c] = weights_[c] + std::ldexp(whole - weights_[c], -halvings);
    }
    const double prior = belief.covariance.variance_of(tried_, move_);
    const double cost = prior + std::pow(miss_after(belief, reading, noise, there_), 2) / noise;
    if (!(cost < least)) {
      ++halvings;
      continue;
    }
    std::swap(best, there_);
    weights_ = tried_;
    halvings = 0;
    ++iteration;
    if (std::exchange(least, cost) - cost < kSettled) break;
  }
  // At a corner, a whole step along either side would overshoot.
  const double reached = dot(weights_, best.cross) / best.predicted_variance * best.variance();
  if (std::isnormal(reached)) best.value = reached;
}

CurvedSensor::Secant CurvedSensor::secant(Belief& belief, std::size_t signal, std::size_t column,
                                          double variance) {
  const FilterDesign& design = kalman_.design();
  const Variable& variable = design.model().variable(design.augmented[column].variable);
  double& value = belief.context.values[design.augmented[column].variable];
  const double centre = value, reach = kSigmaPoint * std::sqrt(variance);
  const auto read_at = [&](double offset) {
    value = centre + offset;
    return evaluator_.read(belief.context, design.settings.signals[signal].variable, {});
  };
  const double down = std::min(reach, kShortOfABound * (centre - variable.min));
  const double up = std::min(reach, kShortOfABound * (variable.max - centre));
  const double below = read_at(-down), slope = (read_at(up) - below) / (down + up);
  const double middle = read_at(0);
  value = centre;
  return {slope, below + slope * down - middle};
}

/// Where the best guess has been moved to, and across the uncertainty before or after the update.
void CurvedSensor::take_secants(Belief& belief, Innovation& innovation, bool after_update) {
  const double total = innovation.variance(), least = kStraight * innovation.noise_variance;
  for (std::size_t c = 0; c < moved_.size(); ++c) {
    const double known = after_update ? std::pow(innovation.cross[c], 2) / total : 0;
    const double variance = belief.covariance(c, c) - known;
    if (innovation.gradient[c] == 0 || !(variance > 0)) continue;
    const auto [slope, bow] = secant(belief, innovation.signal, c, variance);
    const double turn = slope - innovation.gradient[c];
    if (!std::isfinite(bow) || bow * bow + turn * turn * variance <= least) continue;
    innovation.value += turn * moved_[c];
    innovation.gradient[c] = slope;
    innovation.noise_variance += bow * bow / 3;
    innovation.is_curved = true;
  }
  if (!innovation.is_curved) return;
  innovation.predicted_variance =
      belief.covariance.variance_of(innovation.gradient, innovation.cross);
}

void CurvedSensor::follow_slopes(Belief& belief, const Innovation& innovation) {
  for (std::size_t c = 0; c < belief.first_error(); ++c) {
    const double variance = belief.covariance(c, c);
    if (innovation.gradient[c] == 0 || !(variance > 0)) continue;
    // What the sensor would show of the uncertainty, as a share of what it did, less 1.
    const auto excess = [&](double factor) {
      return factor * secant(belief, innovation.signal, c, factor * factor * variance).slope /
                 innovation.gradient[c] -
             1;
    };
    double before = 0, miss_before = -1, factor = 1, miss = excess(1);
    for (int round = 0; round < kRoundsOfAStretch && miss * miss > kStraight * kStraight; ++round) {
      const double next = factor - miss * (factor - before) / (miss - miss_before);
      if (!(next > 0)) break;
      before = std::exchange(factor, std::clamp(next, 1 / kMostStretch, kMostStretch));
      if (factor == before) break;
      miss_before = std::exchange(miss, excess(factor));
    }
    if (factor != 1) belief.scale(c, factor);
  }
}

}  // namespace twind::estimation
