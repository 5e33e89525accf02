#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace twind::estimation {

using Eigenvalue = std::complex<double>;

/// Every eigenvalue of a row-major square matrix. Parts that are only rounding come back as 0.
std::vector<Eigenvalue> eigenvalues(std::vector<double> matrix, std::size_t size);

/// The row-major projector onto the combinations of `columns` that cancel: those shorter than
/// `threshold` times the longest. There is at least one column, and all have one length.
std::vector<double> null_projector(const std::vector<std::vector<double>>& columns,
                                   double threshold);

}  // namespace twind::estimation
