#include "estimation/health/cusum.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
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
constexpr double kLargestInnovation = 5;

// In readings.
constexpr double kStatisticsMemory = 1000;
constexpr double kLeanMemory = 32;
constexpr double kWarmUp = 16;

// The most that may count as usual for a sensor.
constexpr double kMostScale = 2;
constexpr double kMostCorrelation = 0.98;
constexpr double kMostMean = 1;

// A mean of ten or so white innovations seldom lies further from 0, or from a steady bias.
constexpr double kScatterOfAMean = 0.6;

// Over a few dozen readings, the mean square of usual innovations seldom gets this high.
constexpr double kLoud = 1.7;

}  // namespace

double Cusum::InnovationStatistics::scale() const {
  return std::sqrt(std::clamp(square - mean * mean, 1.0, kMostScale * kMostScale));
}

double Cusum::InnovationStatistics::stretch() const {
  const double variance = std::max(square - mean * mean, 1.0);
  const double correlation = std::clamp((product - mean * mean) / variance, 0.0, kMostCorrelation);
  // White noise gives `lean` a variance of 1 / (2 kLeanMemory). Over twice that is slow wander,
  // which counts for more since it comes in bursts.
  const double slow = (wander - mean * mean) * 2 * kLeanMemory / variance;
  return std::max((1 + correlation) / (1 - correlation), 1 + 3 * (slow - 2));
}

double Cusum::Sums::add(double z, double slack) {
  above = std::max(above + z - slack, 0.0);
  below = std::max(below - z - slack, 0.0);
  return std::max(above, below);
}

bool Cusum::add(double z) {
  learn(std::clamp(z, -kLargestInnovation, kLargestInnovation));
  const double scaled = std::clamp(z / usual_.scale(), -kLargestInnovation, kLargestInnovation);
  power_ += (scaled * scaled - power_) / kLeanMemory;
  size_ = std::max(size_ + scaled * scaled - kSizeSlack, 0.0);
  const double evidence =
      std::max({bias_.add(scaled, kBiasSlack) / kBiasLimit,
                jump_.add(scaled, kJumpSlack) / kJumpLimit, size_ / kSizeLimit});
  if (evidence == 0 || latest_.count <= kWarmUp) usual_ = latest_;
  return evidence > 1 && evidence > usual_.stretch();  // A stretch is at least 1, and slow to find.
}

bool Cusum::suspects(double z) const { return (z > 0 ? bias_.above : bias_.below) > kSuspicion; }

bool Cusum::loud() const { return power_ > kLoud; }

void Cusum::restart() {
  bias_ = jump_ = {};
  size_ = previous_ = 0;
  usual_.lean = usual_.mean;
  latest_ = usual_;
}

bool Cusum::overhangs(double side) const {
  return (side > 0 ? usual_.mean : -usual_.mean) > kMostMean;
}

double Cusum::usual_bias() const {
  const double scatter = kScatterOfAMean * usual_.scale() * std::sqrt(usual_.stretch());
  return std::min(std::abs(usual_.mean), kMostMean) + std::min(scatter, 2 * usual_.scale());
}

void Cusum::learn(double z) {
  latest_.lean += (z - latest_.lean) / kLeanMemory;
  if (learning_) {
    latest_.count = std::min(latest_.count + 1, kStatisticsMemory);
    latest_.mean += (z - latest_.mean) / latest_.count;
    latest_.square += (z * z - latest_.square) / latest_.count;
    latest_.wander += (latest_.lean * latest_.lean - latest_.wander) / latest_.count;
    latest_.product += (z * previous_ - latest_.product) / latest_.count;
  }
  previous_ = z;
}

void Cusum::serialise(Archive& archive) {
  for (const auto& [name, statistics] :
       {std::pair("latest", &latest_), std::pair("usual", &usual_)}) {
    archive.group(name, [kept = statistics](Archive& one) {
      one.serialise("count", kept->count);
      one.serialise("lean", kept->lean);
      one.serialise("mean", kept->mean);
      one.serialise("square", kept->square);
      one.serialise("product", kept->product);
      one.serialise("wander", kept->wander);
    });
  }
  archive.serialise("bias_above", bias_.above);
  archive.serialise("bias_below", bias_.below);
  archive.serialise("jump_above", jump_.above);
  archive.serialise("jump_below", jump_.below);
  archive.serialise("previous", previous_);
  archive.serialise("power", power_);
  archive.serialise("size", size_);
  archive.serialise("learning", learning_);
}

}  // namespace twind::estimation
