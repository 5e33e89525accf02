#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "estimation/kalman/covariance.hpp"
#include "sim_core/base/random.hpp"

namespace twind::estimation {

/// The first normal number of a stream, by the ziggurat method: nearly always from one word.
double quick_normal(Random stream);

/// Turns independent normal numbers into ones with a given covariance, by its Cholesky factor.
///
/// The covariance may be singular, and its scales any distance apart. There is no pivoting, so a
/// small change in it makes a small change in each draw, and two plans share their luck.
class GaussianSampler {
 public:
  void factorise(const Covariance& covariance);

  /// One offset for each variable of the covariance. The luck of each is `stream.fork(key)`.
  void draw(const Random& stream, std::span<const std::uint64_t> keys,
            std::span<double> offsets) const;

 private:
  Covariance covariance_;
  std::vector<double> factor_;  ///< Column by column.
};

}  // namespace twind::estimation
