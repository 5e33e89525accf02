#include "estimation/adaptation/scoring.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// The memory, in readings, is this share of the age: a start that is far too humble is then
// forgotten as the fourth power of the age.
constexpr double kMemoryShare = 0.25;
constexpr double kShortestMemory = 10;
constexpr double kLongestMemory = 2000;

// A step comes after this share of the age, or this many readings.
constexpr double kBatchShare = 1.0 / 16;
constexpr double kLargestBatch = 16;

// But no sooner than this allows, so that a reading costs no more among thousands of sensors.
constexpr double kMostSourcesAReading = 64;

// The information that each logarithm has a priori. It holds still what readings say little of.
constexpr double kPriorInformation = 0.3;
constexpr double kLargestStep = 1;

// No reading counts for more sd than this.
constexpr double kLargestScore = 4;

double memory_at(double age) {
  return std::clamp(kMemoryShare * age, kShortestMemory, kLongestMemory);
}

/// Solves (A + prior) x = b in place, by Cholesky's method. `lower` is A's triangle, row by row.
void solve(std::span<const double> lower, std::span<double> b) {
  std::array<std::array<double, ErrorSources::kMostSlots>, ErrorSources::kMostSlots> root;
  for (std::size_t i = 0, at = 0; i < b.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest = lower[at++] - dot(std::span(root[j]).first(j), root[i]);
      root[i][j] = j < i ? rest / root[j][j] : std::sqrt(std::max(rest, 0.0) + kPriorInformation);
    }
    b[i] = (b[i] - dot(b.first(i), root[i])) / root[i][i];
  }
  for (std::size_t i = b.size(); i-- > 0;) {
    b[i] /= root[i][i];
    for (std::size_t j = 0; j < i; ++j) b[j] -= root[i][j] * b[i];
  }
}

}  // namespace

void Scoring::add(double z, double variance, const InnovationSlopes& slopes) {
  if (numbers_.empty()) numbers_.resize(2 * slots_ + 2 * triangle());
  z = std::clamp(z, -kLargestScore, kLargestScore);
  const double per_variance = 1 / variance, per_sd = std::sqrt(per_variance);
  Step shift, growth;
  double* news = this->news().data();
  for (std::size_t i = 0; i < slots_; ++i) {
    shift[i] = slopes.value[i] * per_sd;
    growth[i] = slopes.variance[i] * per_variance;
    score()[i] += growth[i] * (z * z - 1) / 2 - shift[i] * z;
    for (std::size_t j = 0; j <= i; ++j) *news++ += shift[i] * shift[j] + growth[i] * growth[j] / 2;
  }
  pending_ = std::min(pending_ + 1, static_cast<int>(kLongestMemory));
}

bool Scoring::is_due(std::size_t sources) const {
  const double fewest =
      std::min(static_cast<double>(sources) / kMostSourcesAReading, kLongestMemory);
  if (pending_ == 0 || pending_ < fewest) return false;
  return pending_ >= kLargestBatch ||
         pending_ >= kBatchShare * std::ranges::min(std::span(numbers_).first(slots_));
}

double Scoring::weight(std::size_t slot) const {
  return pending_ / (pending_ + memory_at(numbers_[slot]));
}

Scoring::Step Scoring::step() {
  Step factors{}, step{};
  for (std::size_t i = 0; i < slots_; ++i) {
    ages()[i] = std::min(ages()[i] + pending_, kLongestMemory / kMemoryShare);
    factors[i] = 1 / (1 + pending_ / memory_at(ages()[i]));
  }
  fade(factors);
  std::ranges::transform(information(), news(), information().begin(), std::plus());
  std::ranges::copy(score(), step.begin());
  solve(information(), std::span(step).first(slots_));
  drop();
  double largest = kLargestStep;
  for (const double one : step) largest = std::max(largest, std::abs(one));
  if (!std::isfinite(dot(step, step))) {
    std::ranges::fill(information(), 0);
    return {};
  }
  for (double& one : step) one *= kLargestStep / largest;
  return step;
}

void Scoring::drop() {
  pending_ = 0;
  if (numbers_.empty()) return;
  std::ranges::fill(score(), 0);
  std::ranges::fill(news(), 0);
}

/// Keeps this share of the information of each slot.
void Scoring::fade(const Step& factors) {
  Step roots{};
  double* entry = information().data();
  for (std::size_t i = 0; i < slots_; ++i) {
    roots[i] = std::sqrt(factors[i]);
    for (std::size_t j = 0; j <= i; ++j) *entry++ *= roots[i] * roots[j];
  }
}

void Scoring::rejuvenate(std::size_t slot, double age) {
  if (numbers_.empty() || ages()[slot] <= age) return;
  Step factors;
  factors.fill(1);
  factors[slot] = memory_at(age) / memory_at(ages()[slot]);
  fade(factors);
  ages()[slot] = age;
}

void Scoring::rejuvenate(double age) {
  for (std::size_t slot = 0; slot < slots_; ++slot) rejuvenate(slot, age);
}

void Scoring::serialise(Archive& archive) {
  archive.serialise("pending", pending_);
  archive.serialise("numbers", numbers_);
  archive.require(pending_ <= kLongestMemory && (numbers_.size() == 2 * slots_ + 2 * triangle() ||
                                                 (numbers_.empty() && pending_ == 0)),
                  "numbers");
}

}  // namespace twind::estimation
