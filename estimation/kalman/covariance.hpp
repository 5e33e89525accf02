#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "estimation/filter/innovation.hpp"

namespace twind::estimation {

/// Up to this many columns, the arithmetic of a step is compiled for each size.
inline constexpr std::size_t kMostFixedColumns = 6;

/// Summed from left to right. `b` is at least as long as `a`.
inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Whether stored entries could be those of a covariance of this size.
bool is_covariance(std::span<const double> entries, std::size_t size);

/// The joint uncertainty about some variables: a symmetric matrix that is never negative.
class Covariance {
 public:
  /// Independent variables.
  explicit Covariance(std::span<const double> sd = {});

  std::size_t size() const { return size_; }
  double operator()(std::size_t i, std::size_t j) const { return entries_[i * size_ + j]; }
  double sd(std::size_t i) const { return std::sqrt(std::max((*this)(i, i), 0.0)); }
  std::span<double> entries() { return entries_; }
  std::span<const double> entries() const { return entries_; }

  /// The variance of the quantity that has this gradient.
  double variance_of(std::span<const double> gradient) const;

  /// The same, and in `cross` that quantity's covariance with each variable.
  double variance_of(std::span<const double> gradient, std::span<double> cross) const;

  /// Makes one variable independent of the others, with this sd.
  void restart(std::size_t i, double sd);

  /// Adds to the variance of one variable alone.
  void inflate(std::size_t i, double variance) { at(i, i) += variance; }

  /// Adds a new cause of uncertainty, of this variance, that moves the variables along `direction`.
  void add(std::span<const double> direction, double variance);

  /// Leaves the entries for the caller to fill.
  void resize(std::size_t size);

  /// Becomes another after the measurement update in Joseph's form, which stays positive through
  /// rounding. False if it is not finite.
  bool joseph_update(const Covariance& prior, const Innovation& innovation,
                     std::vector<double>& scratch);

  /// Undoes what rounding does to symmetry, and keeps each correlation short of 1, so that a very
  /// exact reading cannot leave another variable with no uncertainty at all. Call it after each
  /// change. False if it is not finite.
  bool symmetrise();

  bool operator==(const Covariance&) const = default;

 private:
  std::span<const double> row(std::size_t i) const { return entries().subspan(i * size_, size_); }
  double& at(std::size_t i, std::size_t j) { return entries_[i * size_ + j]; }

  std::size_t size_;
  std::vector<double> entries_;
};

}  // namespace twind::estimation
