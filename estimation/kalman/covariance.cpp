#include "estimation/kalman/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "sim_core/base/small_sizes.hpp"
#include "sim_core/base/vectors.hpp"

namespace twind::estimation {
namespace {

// Well above the rounding of one step, and far too little to add up to anything.
constexpr double kInflation = 1 + 1e-13;

// Below this a variance counts as none, well before arithmetic on it turns slow and inexact.
constexpr double kLeastVariance = 1e-200;

/// Makes each entry the mean of `entry(i, j)` and `entry(j, i)`. False if any is not finite.
bool fill_symmetric(double* entries, auto size, const auto& entry) {
  double total = 0;
  for_each_index(0, size, [&](std::size_t j) {
    double sum = entries[j * size + j] = entry(j, j);
    for_each_index(j + 1, size, [&](std::size_t i) {
      sum += entries[i * size + j] = entries[j * size + i] = 0.5 * (entry(i, j) + entry(j, i));
    });
    total += sum;
  });
  return std::isfinite(total);
}

/// The same for P - gain cross' + rest cross', along whole rows. A row's last pack may overlap.
bool fill_joseph(double* entries, std::size_t size, const double* p, const double* gain,
                 const double* rest, const double* cross) {
  static_assert(kMostFixedColumns >= lanes_of(Vectors::avx2));
  bool is_finite = true;
  with_vectors<Vectors::avx2>(widest_vectors(), [=, &is_finite]<Vectors Width> {
    constexpr std::size_t kLanes = lanes_of(Width);
    using Pack = typename PackOf<kLanes>::Type;
    Pack faults{};
    for (std::size_t next = 0; next < size; next += kLanes) {
      const std::size_t i = std::min(next, size - kLanes);
      Pack gains, rests, crosses, row;
      std::memcpy(&gains, gain + i, sizeof row);
      std::memcpy(&rests, rest + i, sizeof row);
      std::memcpy(&crosses, cross + i, sizeof row);
      for (std::size_t j = 0; j < size; ++j) {
        std::memcpy(&row, p + j * size + i, sizeof row);
        row = 0.5 * ((row - gains * cross[j] + rests * cross[j]) +
                     (row - gain[j] * crosses + rest[j] * crosses));
        faults += row * 0;
        std::memcpy(entries + j * size + i, &row, sizeof row);
      }
    }
    for (std::size_t lane = 0; lane < kLanes; ++lane) is_finite = is_finite && faults[lane] == 0;
  });
  return is_finite;
}

void guard_variances(Covariance& covariance) {
  const std::size_t size = covariance.size();
  double* variance = covariance.entries().data();
  for (std::size_t i = 0; i < size; ++i) {
    variance[i * (size + 1)] *= kInflation;
    if (variance[i * (size + 1)] < kLeastVariance) covariance.restart(i, 0);
  }
}

}  // namespace

bool is_covariance(std::span<const double> entries, std::size_t size) {
  if (entries.size() != size * size) return false;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const double most =
        std::sqrt(entries[i / size * (size + 1)]) * std::sqrt(entries[i % size * (size + 1)]);
    if (!std::isfinite(most) || !(std::abs(entries[i]) <= 1.01 * most + 1e-150)) return false;
  }
  return true;
}

Covariance::Covariance(std::span<const double> sd) : size_(sd.size()), entries_(size_ * size_) {
  for (std::size_t i = 0; i < size_; ++i) at(i, i) = sd[i] * sd[i];
}

double Covariance::variance_of(std::span<const double> gradient) const {
  double variance = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    if (gradient[i] != 0) variance += gradient[i] * dot(gradient, row(i));
  }
  return std::max(variance, 0.0);
}

[[gnu::flatten]] double Covariance::variance_of(std::span<const double> gradient,
                                                std::span<double> cross) const {
  return with_size<kMostFixedColumns>(size_, [&](auto size) {
    double* __restrict sums = cross.data();
    for_each_index(0, size, [&](std::size_t i) { sums[i] = 0; });
    for_each_index(0, size, [&](std::size_t k) {
      const double slope = gradient[k], *row = &entries_[k * size];
      if (slope != 0) for_each_index(0, size, [&](std::size_t i) { sums[i] += slope * row[i]; });
    });
    double variance = 0;
    for_each_index(0, size, [&](std::size_t i) { variance += gradient[i] * sums[i]; });
    return std::max(variance, 0.0);
  });
}

void Covariance::restart(std::size_t i, double sd) {
  for (std::size_t j = 0; j < size_; ++j) at(i, j) = at(j, i) = 0;
  at(i, i) = sd * sd;
}

void Covariance::add(std::span<const double> direction, double variance) {
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < size_; ++j) at(i, j) += direction[i] * direction[j] * variance;
  }
}

void Covariance::resize(std::size_t size) {
  if (std::exchange(size_, size) != size) entries_.resize(size * size);
}

// (I - KH) P (I - KH)' + K R K', with the Kalman gain K = P H' / S. Its second factor is applied to
// P - K H P as that was rounded, and so makes up for the rounding.
[[gnu::flatten]] bool Covariance::joseph_update(const Covariance& prior,
                                                const Innovation& innovation,
                                                std::vector<double>& scratch) {
  resize(prior.size_);
  if (scratch.size() < 2 * size_) scratch.resize(2 * size_);
  const bool is_finite = with_size<kMostFixedColumns>(size_, [&](auto size) {
    const double *p = prior.entries_.data(), *cross = innovation.cross.data();
    const double noise = innovation.noise_variance, weight = 1 / innovation.variance();
    double *gain = scratch.data(), *rest = gain + size;
    for_each_index(0, size, [&](std::size_t i) {
      gain[i] = cross[i] * weight;
      rest[i] = gain[i] * noise;
    });
    for_each_index(0, size, [&](std::size_t k) {
      const double slope = innovation.gradient[k], along = cross[k];
      if (slope == 0) return;
      for_each_index(
          0, size, [&](std::size_t i) { rest[i] -= slope * (p[k * size + i] - gain[i] * along); });
    });
    for_each_index(0, size, [&](std::size_t i) { rest[i] *= weight; });
    if constexpr (std::is_integral_v<decltype(size)>) {
      return fill_joseph(entries_.data(), size, p, gain, rest, cross);
    } else {
      return fill_symmetric(entries_.data(), size, [&](std::size_t i, std::size_t j) {
        return p[j * size + i] - gain[i] * cross[j] + rest[i] * cross[j];
      });
    }
  });
  guard_variances(*this);
  return is_finite;
}

[[gnu::flatten]] bool Covariance::symmetrise() {
  const bool is_finite = with_size<kMostFixedColumns>(size_, [&](auto size) {
    double* entries = entries_.data();
    return fill_symmetric(entries, size,
                          [&](std::size_t i, std::size_t j) { return entries[i * size + j]; });
  });
  guard_variances(*this);
  return is_finite;
}

}  // namespace twind::estimation
