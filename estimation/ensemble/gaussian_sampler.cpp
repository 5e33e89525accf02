#include "estimation/ensemble/gaussian_sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace twind::estimation {
namespace {

// Layers of this area cover the bell exactly, if the lowest hands over to the tail at kTail.
constexpr std::size_t kLayers = 256;
constexpr double kLayerArea = 0.00492867323399;
constexpr double kTail = 3.6541528853610088;

// A variable with less than this share of its variance left is fixed by those before it.
constexpr double kExplained = 1e-12;

double bell(double x) noexcept { return std::exp(-0.5 * x * x); }

std::array<double, kLayers + 1> layer_widths() noexcept {
  std::array<double, kLayers + 1> widths{kLayerArea / bell(kTail), kTail};
  for (std::size_t i = 2; i < kLayers; ++i) {
    widths[i] = std::sqrt(-2 * std::log(kLayerArea / widths[i - 1] + bell(widths[i - 1])));
  }
  return widths;
}

const std::array<double, kLayers + 1> kWidths = layer_widths();

double tail(Random& stream) {
  while (true) {
    const double beyond = -std::log(stream.uniform()) / kTail;
    if (-2 * std::log(stream.uniform()) > beyond * beyond) return kTail + beyond;
  }
}

}  // namespace

double quick_normal(Random stream) {
  while (true) {
    const std::uint64_t bits = stream.bits();
    const std::size_t layer = bits % kLayers;
    const double x =
        static_cast<double>(static_cast<std::int64_t>(bits) >> 11) * 0x1p-52 * kWidths[layer];
    if (std::abs(x) < kWidths[layer + 1]) return x;
    if (layer == 0) return std::copysign(tail(stream), x);
    if (stream.uniform(bell(kWidths[layer]), bell(kWidths[layer + 1])) < bell(x)) return x;
  }
}

void GaussianSampler::factorise(const Covariance& covariance) {
  if (covariance == covariance_) return;
  covariance_ = covariance;
  const std::size_t size = covariance.size();
  factor_.assign(covariance.entries().begin(), covariance.entries().end());
  const auto at = [&](std::size_t row, std::size_t column) -> double& {
    return factor_[column * size + row];
  };
  for (std::size_t j = 0; j < size; ++j) {
    at(j, j) = at(j, j) > kExplained * covariance(j, j) ? std::sqrt(at(j, j)) : 0;
    if (at(j, j) == 0) continue;
    for (std::size_t i = j + 1; i < size; ++i) {
      // Rounding over a tiny pivot must not give a variable more variance than it has left.
      const double most = std::sqrt(std::max(at(i, i), 0.0));
      at(i, j) = std::clamp(at(i, j) / at(j, j), -most, most);
    }
    for (std::size_t k = j + 1; k < size; ++k) {
      const double share = at(k, j);
      for (std::size_t i = k; i < size; ++i) at(i, k) -= at(i, j) * share;
    }
  }
}

void GaussianSampler::draw(const Random& stream, std::span<const std::uint64_t> keys,
                           std::span<double> offsets) const {
  const std::size_t size = covariance_.size();
  std::ranges::fill(offsets, 0.0);
  for (std::size_t j = 0; j < size; ++j) {
    const double* column = &factor_[j * size];
    if (column[j] == 0) continue;
    const double luck = quick_normal(stream.fork(keys[j]));
    for (std::size_t i = j; i < size; ++i) offsets[i] += column[i] * luck;
  }
}

}  // namespace twind::estimation
