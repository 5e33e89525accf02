#include "estimation/health/cusum.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// Each sum gathers what exceeds its slack. By Siegmund's approximation, white noise reaches each
// limit less than once in twenty million readings.
constexpr double kFaintSlack = 0.15;
constexpr double kFaintLimit = 52;
constexpr double kSmallSlack = 0.5;
constexpr double kSmallLimit = 16;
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
constexpr double kAcceptedMemory = 200;
constexpr double kWarmUp = 16;
constexpr int kReadingsBetweenLooks = 8;

// The most that may count as usual for a sensor.
constexpr double kMostScale = 2;
constexpr double kMostCorrelation = 0.98;

// Evidence is building up from this share of a limit.
constexpr double kShareOfSuspicion = 0.25;

// The sums are at 0 about half of the time, so a branch would be guessed wrong as often.
double positive(double x) { return (x + std::abs(x)) / 2; }

}  // namespace

double Cusum::InnovationStatistics::scale() const {
  return std::sqrt(std::clamp(square - mean * mean, 1.0, kMostScale * kMostScale));
}

double Cusum::InnovationStatistics::stretch_by_correlation() const {
  const double variance = std::max(square - mean * mean, 1.0);
  const double correlation = std::clamp((product - mean * mean) / variance, 0.0, kMostCorrelation);
  return (1 + correlation) / (1 - correlation);
}

double Cusum::InnovationStatistics::stretch() const {
  const double variance = std::max(square - mean * mean, 1.0);
  // White noise gives `lean` a variance of 1 / (2 kLeanMemory). Over twice that is slow wander,
  // which counts for more since it comes in bursts.
  const double slow = (wander - mean * mean) * 2 * kLeanMemory / variance;
  return std::max(stretch_by_correlation(), 1 + 3 * (slow - 2));
}

double Cusum::Sums::add(double z, double slack) {
  above = positive(above + z - slack);
  below = positive(below - z - slack);
  return std::max(above, below);
}

Cusum::Alarm Cusum::add(double z) {
  learn(std::clamp(z, -kLargestInnovation, kLargestInnovation));
  const double scaled = std::clamp(z * per_scale_, -kLargestInnovation, kLargestInnovation);
  size_ = positive(size_ + scaled * scaled - kSizeSlack);
  const double sudden = std::max(std::max(bias_.add(scaled, kBiasSlack) * (1 / kBiasLimit),
                                          jump_.add(scaled, kJumpSlack) * (1 / kJumpLimit)),
                                 size_ * (1 / kSizeLimit));
  if (accepted_ != 0) accepted_ += (scaled - accepted_) * (1 / kAcceptedMemory);
  const double small = small_.add(scaled - accepted_, kSmallSlack) * (1 / kSmallLimit);
  const double creeping =
      std::max(small, faint_.add(scaled - accepted_, kFaintSlack) * (1 / kFaintLimit));
  suspects_ = false;
  if (std::max(sudden, small) <= kShareOfSuspicion && creeping <= 1) {
    if (++unsettled_ >= kReadingsBetweenLooks || latest_.count <= kWarmUp) settle(sudden);
    return Alarm::none;
  }
  // A small bias hardly adds to the correlation, so the latest one counts for that.
  const double stretch = usual_.stretch();
  const double for_creep = std::max(stretch, latest_.stretch_by_correlation());
  suspects_ = std::max(sudden / stretch, small / for_creep) > kShareOfSuspicion;
  if (!suspects_ || latest_.count <= kWarmUp) settle(sudden);
  if (sudden <= stretch && creeping <= for_creep) return Alarm::none;
  return sudden > kShareOfSuspicion * stretch ? Alarm::sudden : Alarm::creeping;
}

/// What the innovations have been like becomes usual, unless there is any sign of a sudden change.
void Cusum::settle(double sudden) {
  if (sudden > 0 && latest_.count > kWarmUp) return;
  usual_ = latest_;
  per_scale_ = 1 / usual_.scale();
  unsettled_ = 0;
}

bool Cusum::suspects(double z) const { return (z > 0 ? bias_.above : bias_.below) > kSuspicion; }

double Cusum::creep() const { return faint_.above - faint_.below; }

void Cusum::accept_bias() { accepted_ = latest_.lean * per_scale_; }

void Cusum::restart() {
  faint_ = small_ = bias_ = jump_ = {};
  size_ = previous_ = 0;
  unsettled_ = 0;
  suspects_ = false;
  usual_.lean = usual_.mean;
  latest_ = usual_;
}

void Cusum::learn(double z) {
  latest_.lean += (z - latest_.lean) / kLeanMemory;
  latest_.count = std::min(latest_.count + 1, kStatisticsMemory);
  const double weight =
      latest_.count < kStatisticsMemory ? 1 / latest_.count : 1 / kStatisticsMemory;
  latest_.mean += (z - latest_.mean) * weight;
  latest_.square += (z * z - latest_.square) * weight;
  latest_.wander += (latest_.lean * latest_.lean - latest_.wander) * weight;
  latest_.product += (z * previous_ - latest_.product) * weight;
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
  archive.serialise("faint_above", faint_.above);
  archive.serialise("faint_below", faint_.below);
  archive.serialise("small_above", small_.above);
  archive.serialise("small_below", small_.below);
  archive.serialise("bias_above", bias_.above);
  archive.serialise("bias_below", bias_.below);
  archive.serialise("jump_above", jump_.above);
  archive.serialise("jump_below", jump_.below);
  per_scale_ = 1 / usual_.scale();
  archive.serialise("unsettled", unsettled_);
  archive.serialise("previous", previous_);
  archive.serialise("accepted", accepted_);
  archive.serialise("size", size_);
}

}  // namespace twind::estimation
