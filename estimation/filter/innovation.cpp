#include "estimation/filter/innovation.hpp"

#include <algorithm>
#include <numbers>

namespace twind::estimation {
namespace {

// Further out than this many sd, the tail's probability underflows, and its mean is at its start.
constexpr double kFarTail = 30;

constexpr double kLeastWeight = 1e-9;

}  // namespace

Censoring::Censoring(Innovation& innovation, double side) : weight_(1) {
  const double start = side * innovation.normalised();
  if (!(start < kFarTail)) return;
  const double mean = std::numbers::sqrt2 * std::numbers::inv_sqrtpi *
                      std::exp(-start * start / 2) / std::erfc(start / std::numbers::sqrt2);
  weight_ = std::min(mean * (mean - start), 1.0);
  innovation.value = side * mean * innovation.sd();
}

bool Censoring::weigh(Innovation& innovation) const {
  if (!(weight_ > kLeastWeight)) return false;
  innovation.noise_variance += innovation.variance() * (1 / weight_ - 1);
  innovation.value /= weight_;
  return true;
}

}  // namespace twind::estimation
