#pragma once

/// Sums over residuals that the search and the uncertainty share. Private to this folder.

#include <cmath>
#include <numeric>

#include <Eigen/Core>

#include "estimation/identify/least_squares.hpp"

namespace twind::estimation {

inline double sum_of_products(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

/// Of each column with each.
inline Eigen::MatrixXd products_of(const std::vector<Numbers>& columns) {
  Eigen::MatrixXd products(columns.size(), columns.size());
  for (Eigen::Index i = 0; i < products.rows(); ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) {
      products(i, j) = products(j, i) = sum_of_products(columns.begin()[i], columns.begin()[j]);
    }
  }
  return products;
}

/// Scales each column to length 1, or clears one that has no length. Returns the lengths.
inline Numbers normalise_columns(std::vector<Numbers>& columns) {
  Numbers lengths;
  lengths.reserve(columns.size());
  for (Numbers& column : columns) {
    const double length = std::sqrt(sum_of_products(column, column));
    lengths.push_back(std::isnormal(length) ? length : 0);
    for (double& entry : column) entry = lengths.back() > 0 ? entry / length : 0;
  }
  return lengths;
}

}  // namespace twind::estimation
