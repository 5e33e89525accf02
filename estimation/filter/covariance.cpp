#include "estimation/filter/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace twind::estimation {
namespace {

// Well above the rounding of one step, and far too little to add up to anything.
constexpr double kInflation = 1 + 1e-13;

// Below this a variance counts as none, well before arithmetic on it turns slow and inexact.
constexpr double kLeastVariance = 1e-200;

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

double Covariance::sd(std::size_t i) const { return std::sqrt(std::max((*this)(i, i), 0.0)); }

bool Covariance::is_finite() const {
  return std::isfinite(std::accumulate(entries_.begin(), entries_.end(), 0.0));
}

double Covariance::variance_of(std::span<const double> gradient) const {
  double variance = 0;
  for (std::size_t i = 0; i < size_; ++i) {
    if (gradient[i] != 0) variance += gradient[i] * dot(gradient, row(i));
  }
  return std::max(variance, 0.0);
}

double Covariance::variance_of(std::span<const double> gradient, std::span<double> cross) const {
  for (std::size_t i = 0; i < size_; ++i) cross[i] = dot(gradient, row(i));
  return std::max(dot(gradient, cross), 0.0);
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

// (I - KH) P (I - KH)' + K R K', a row at a time, with the Kalman gain K = P H' / S.
void Covariance::joseph_update(const Innovation& innovation) {
  const std::span<const double> gradient = innovation.gradient, cross = innovation.cross;
  const double noise = innovation.noise_variance, weight = 1 / innovation.variance();
  for (std::size_t i = 0; i < size_; ++i) {
    const double gain = cross[i] * weight;
    for (std::size_t j = 0; j < size_; ++j) at(i, j) -= gain * cross[j];
    const double rest = (gain * noise - dot(gradient, row(i))) * weight;
    for (std::size_t j = 0; j < size_; ++j) at(i, j) += rest * cross[j];
  }
  symmetrise();
}

void Covariance::symmetrise() {
  for (std::size_t i = 0; i < size_; ++i) {
    at(i, i) *= kInflation;
    if (at(i, i) < kLeastVariance) restart(i, 0);
  }
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < i; ++j) at(i, j) = at(j, i) = 0.5 * (at(i, j) + at(j, i));
  }
}

}  // namespace twind::estimation
