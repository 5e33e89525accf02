#include "estimation/health/cusum.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind {
namespace {

// Each sum gathers what exceeds its slack. By Siegmund's approximation, white noise with a bias
// of 1 sd reaches either of the first two limits less than once in ten million readings.
constexpr double kBiasSlack = 1.5;
constexpr double kBiasLimit = 15;
constexpr double kSuspicion = 2.5;
constexpr double kJumpSlack = 2.5;
constexpr double kJumpLimit = 5.5;
constexpr double kSizeSlack = 5;
constexpr double kSizeLimit = 50;

// No reading counts for more sd than this, so that one or two never decide.
constexpr double kMostSurprise = 5;

// In readings.
constexpr double kHabitMemory = 1000;
constexpr double kLeanMemory = 32;
constexpr double kWarmUp = 16;

// What a sensor may be excused as its habit.
constexpr double kMostScale = 2;
constexpr double kMostCorrelation = 0.98;
constexpr double kMostMean = 1;

// A mean of ten or so white surprises seldom lies further from 0, or from a steady bias.
constexpr double kScatterOfAMean = 0.6;

// Over a few dozen readings, the mean square of usual surprises seldom gets this high.
constexpr double kLoud = 1.7;

}  // namespace

double ChangeDetector::Habit::scale() const {
  return std::sqrt(std::clamp(square - mean * mean, 1.0, kMostScale * kMostScale));
}

double ChangeDetector::Habit::stretch() const {
  const double variance = std::max(square - mean * mean, 1.0);
  const double correlation = std::clamp((product - mean * mean) / variance, 0.0, kMostCorrelation);
  // White noise gives `lean` a variance of 1 / (2 kLeanMemory). Over twice that is slow wander,
  // which counts for more since it comes in bursts.
  const double slow = (wander - mean * mean) * 2 * kLeanMemory / variance;
  return std::max((1 + correlation) / (1 - correlation), 1 + 3 * (slow - 2));
}

double ChangeDetector::Sums::add(double surprise, double slack) {
  above = std::max(above + surprise - slack, 0.0);
  below = std::max(below - surprise - slack, 0.0);
  return std::max(above, below);
}

bool ChangeDetector::add(double surprise) {
  learn(std::clamp(surprise, -kMostSurprise, kMostSurprise));
  const double scaled = std::clamp(surprise / usual_.scale(), -kMostSurprise, kMostSurprise);
  power_ += (scaled * scaled - power_) / kLeanMemory;
  size_ = std::max(size_ + scaled * scaled - kSizeSlack, 0.0);
  const double evidence =
      std::max({bias_.add(scaled, kBiasSlack) / kBiasLimit,
                jump_.add(scaled, kJumpSlack) / kJumpLimit, size_ / kSizeLimit});
  if (evidence == 0 || latest_.count <= kWarmUp) usual_ = latest_;
  return evidence > 1 && evidence > usual_.stretch();  // A stretch is at least 1, and slow to find.
}

bool ChangeDetector::suspects(double surprise) const {
  return (surprise > 0 ? bias_.above : bias_.below) > kSuspicion;
}

bool ChangeDetector::loud() const { return power_ > kLoud; }

void ChangeDetector::restart() {
  bias_ = jump_ = {};
  size_ = previous_ = 0;
  usual_.lean = usual_.mean;
  latest_ = usual_;
}

bool ChangeDetector::overhangs(double side) const {
  return (side > 0 ? usual_.mean : -usual_.mean) > kMostMean;
}

double ChangeDetector::usual_bias() const {
  const double scatter = kScatterOfAMean * usual_.scale() * std::sqrt(usual_.stretch());
  return std::min(std::abs(usual_.mean), kMostMean) + std::min(scatter, 2 * usual_.scale());
}

void ChangeDetector::learn(double surprise) {
  latest_.lean += (surprise - latest_.lean) / kLeanMemory;
  if (learning_) {
    latest_.count = std::min(latest_.count + 1, kHabitMemory);
    latest_.mean += (surprise - latest_.mean) / latest_.count;
    latest_.square += (surprise * surprise - latest_.square) / latest_.count;
    latest_.wander += (latest_.lean * latest_.lean - latest_.wander) / latest_.count;
    latest_.product += (surprise * previous_ - latest_.product) / latest_.count;
  }
  previous_ = surprise;
}

void ChangeDetector::keep(Archive& archive) {
  for (const auto& [name, habit] : {std::pair("latest", &latest_), std::pair("usual", &usual_)}) {
    archive.group(name, [kept = habit](Archive& one) {
      one.keep("count", kept->count);
      one.keep("lean", kept->lean);
      one.keep("mean", kept->mean);
      one.keep("square", kept->square);
      one.keep("product", kept->product);
      one.keep("wander", kept->wander);
    });
  }
  archive.keep("bias_above", bias_.above);
  archive.keep("bias_below", bias_.below);
  archive.keep("jump_above", jump_.above);
  archive.keep("jump_below", jump_.below);
  archive.keep("previous", previous_);
  archive.keep("power", power_);
  archive.keep("size", size_);
  archive.keep("learning", learning_);
}

}  // namespace twind
