// Where the extended Kalman filter's one linearisation is not to be trusted.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "estimation/filter/kalman.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::estimation {
namespace {

// A linearisation will do if it misses the reading at the new best guess by this share of the
// noise.
constexpr double kLinearEnough = 0.05;
constexpr int kMostIterations = 20;
constexpr int kMostHalvings = 10;

// A bound is approached to this share of the way, as a table may have no slope at its very end.
constexpr double kShortOfABound = 1 - 1e-9;

// Secants span this many sd each way, where a normal distribution has its sigma points.
constexpr double kSigmaPoint = std::numbers::sqrt3;

// A sensor is straight in a variable if its curve is this much less than that, which is rounding.
constexpr double kStraight = 1e-6;
constexpr double kMostStretch = 2;

// A derivative within this many of its own sd of 0 is taken as 0.
constexpr double kDeadZone = 3;

// Second derivatives are differences over this share of a state's sd.
constexpr double kSecondDifference = 1e-2;

}  // namespace

/// Looks for the move P w of the best guess that makes a reading and the prior likeliest together.
class Kalman::Iteration {
 public:
  Iteration(Kalman& kalman, Belief& belief, double reading, const Innovation& first)
      : kalman_(kalman), belief_(belief), reading_(reading), noise_(first.noise_variance) {}

  /// Linearises `there` at the end of `move`, and returns by how much the reading is missed there.
  /// Past a bound, the sensor is taken to go on as it does at it.
  double miss_after(std::span<const double> move, Innovation& there) {
    go(move);
    kalman_.innovation(belief_, there.signal, reading_, there);
    there.noise_variance = noise_;
    there.value += dot(moved(), there.gradient);
    come_back();
    return there.value - dot(there.gradient, move);
  }

  /// Statistical linearisation: takes each slope as the secant across the uncertainty that the
  /// update will leave, and finds Innovation::stretch from how that differs from the one before.
  void smooth(Innovation& innovation, std::span<const double> move) {
    const double variance = innovation.variance(), least = kLinearEnough * kLinearEnough * noise_;
    std::vector<double>& stretch = innovation.stretch;
    stretch.assign(belief_.size(), 1);
    for (std::size_t c = 0; c < belief_.first_error(); ++c) {
      if (innovation.gradient[c] != 0)
        stretch[c] = secant(innovation, c, belief_.covariance(c, c)).slope;
    }
    go(move);
    bool bends = false;
    for (std::size_t c = 0; c < moved().size(); ++c) {
      if (innovation.gradient[c] == 0) continue;
      const double left = belief_.covariance(c, c) - std::pow(innovation.cross[c], 2) / variance;
      const auto [slope, bow] = secant(innovation, c, left);
      const double ratio = std::exchange(stretch[c], 1) / slope,
                   turn = slope - innovation.gradient[c];
      if (!std::isfinite(bow) || bow * bow + turn * turn * left <= kStraight * least) continue;
      if (ratio > 0) stretch[c] = std::clamp(ratio, 1 / kMostStretch, kMostStretch);
      innovation.value += turn * moved()[c];
      innovation.gradient[c] = slope;
      innovation.noise_variance += bow * bow / 3;
      bends = true;
    }
    come_back();
    if (!bends) return stretch.clear();
    std::vector<double>& stretched = kalman_.scratch_ = innovation.gradient;
    std::ranges::transform(stretched, stretch, stretched.begin(), std::multiplies());
    innovation.predicted_variance = belief_.covariance.variance_of(stretched, innovation.cross);
    std::ranges::transform(innovation.cross, stretch, innovation.cross.begin(), std::multiplies());
  }

  void run(Innovation& best) {
    std::vector<double> weights(best.cross.size()), tried(weights.size()), move(weights.size());
    Innovation there = best;
    double least = best.value * best.value / noise_;
    for (int iteration = 0, halvings = 0;
         iteration < kMostIterations && halvings <= kMostHalvings;) {
      TimeSlice::interruption_point(static_cast<double>(2 * move.size() * move.size()));
      for (std::size_t c = 0; c < tried.size(); ++c) {
        const double whole = best.gradient[c] * best.value / best.variance();
        tried[c] = weights[c] + std::ldexp(whole - weights[c], -halvings);
      }
      const double prior = belief_.covariance.variance_of(tried, move);
      const double cost = prior + std::pow(miss_after(move, there), 2) / noise_;
      if (!(cost < least)) {
        ++halvings;
        continue;
      }
      const bool settled = least - cost < kLinearEnough * kLinearEnough;
      std::swap(best, there);
      weights = tried;
      least = cost;
      halvings = 0;
      ++iteration;
      if (settled) break;
    }
    // At a corner, a whole step along either side would overshoot.
    const double reached = dot(weights, best.cross) / best.predicted_variance * best.variance();
    if (std::isnormal(reached)) best.value = reached;
  }

 private:
  struct Secant {
    double slope = kNoValue;
    double bow = kNoValue;  ///< How far it passes from the sensor's curve, at the best guess.
  };

  Secant secant(const Innovation& innovation, std::size_t column, double variance) {
    if (!(variance > 0)) return {};
    const FilterDesign& design = kalman_.design_;
    const std::size_t output = design.settings.signals[innovation.signal].variable;
    const Variable& variable = design.model().variable(design.augmented[column].variable);
    double& value = belief_.context.values[design.augmented[column].variable];
    const double centre = value, reach = kSigmaPoint * std::sqrt(variance);
    const auto read_at = [&](double offset) {
      value = centre + offset;
      return kalman_.evaluator_->read(belief_.context, output, {});
    };
    const double down = std::min(reach, kShortOfABound * (centre - variable.min));
    const double up = std::min(reach, kShortOfABound * (variable.max - centre));
    const double below = read_at(-down), slope = (read_at(up) - below) / (down + up);
    return {slope, below + slope * down - read_at(0)};
  }

  std::span<double> moved() { return std::span(kalman_.guesses_).last(belief_.first_error()); }

  /// Moves the best guess, as far as its bounds allow, until come_back().
  void go(std::span<const double> move) {
    const FilterDesign& design = kalman_.design_;
    kalman_.guesses_.resize(2 * belief_.first_error());
    for (std::size_t c = 0; c < moved().size(); ++c) {
      const Variable& variable = design.model().variable(design.augmented[c].variable);
      double& value = belief_.context.values[design.augmented[c].variable];
      kalman_.guesses_[c] = value;
      value += moved()[c] = std::clamp(move[c], kShortOfABound * (variable.min - value),
                                       kShortOfABound * (variable.max - value));
    }
  }

  void come_back() {
    for (std::size_t c = 0; c < moved().size(); ++c) {
      belief_.context.values[kalman_.design_.augmented[c].variable] = kalman_.guesses_[c];
    }
  }

  Kalman& kalman_;
  Belief& belief_;
  double reading_, noise_;
};

void Kalman::relinearise(Belief& belief, double reading, Innovation& innovation) {
  if (design_.settings.signals[innovation.signal].variable < design_.model().first_output()) return;
  Iteration iteration(*this, belief, reading, innovation);
  const auto find_move = [&] {
    direction_ = innovation.cross;
    for (double& entry : direction_) entry *= innovation.value / innovation.variance();
  };
  find_move();
  probe_.signal = innovation.signal;
  const double residual = innovation.noise_variance * innovation.value / innovation.variance();
  const double excess = iteration.miss_after(direction_, probe_) - residual;
  if (!(excess * excess <= kLinearEnough * kLinearEnough * innovation.noise_variance)) {
    iteration.run(innovation);
    find_move();
  }
  iteration.smooth(innovation, direction_);
}

// A parameter such as an inertia has no effect at rest, but the estimate is never quite at rest.
// The derivative that its noise gives is correlated with the innovations, and would walk the
// parameter away while its sd shrinks.
void Kalman::find_dead_zone(Belief& belief) {
  const Model& model = design_.model();
  const std::size_t states = model.state_count(), columns = design_.augmented.size();
  if (states == columns) return;
  jacobian_.resize(states * columns);
  scratch_.resize(states * columns);
  evaluator_->rates(belief.context, rates_, jacobian_);
  belief.dead_zone.assign(states * (columns - states), 0);
  for (std::size_t moved = 0; moved < states; ++moved) {
    TimeSlice::interruption_point(static_cast<double>(scratch_.size()));
    double& value = belief.context.values[model.first_state() + moved];
    const double before = value, step = kSecondDifference * belief.covariance.sd(moved);
    value += before + step < model.variable(model.first_state() + moved).max ? step : -step;
    evaluator_->rates(belief.context, rates_, scratch_);
    value = before;
    for (std::size_t s = 0; s < states; ++s) {
      for (std::size_t c = states; c < columns; ++c) {
        const double change = scratch_[s * columns + c] - jacobian_[s * columns + c];
        belief.dead_zone[s * (columns - states) + c - states] += change * change;
      }
    }
  }
  for (double& zone : belief.dead_zone) {
    zone = std::isfinite(zone) ? kDeadZone / kSecondDifference * std::sqrt(zone) : 0;
  }
}

}  // namespace twind::estimation
