#include "estimation/analysis/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace twind::estimation {
namespace {

constexpr int kMostBalancingSweeps = 20;
constexpr double kRounding = 1e-13;   // of the largest eigenvalue
constexpr double kSplitZero = 1e-7;   // how far rounding parts a double root at zero
constexpr double kNearlyReal = 1e-3;  // of an eigenvalue's own size, like the next
constexpr double kNearlyImaginary = 1e-9;

/// Rescales the states so that rows and columns weigh alike, which keeps the eigenvalues.
void balance(Eigen::MatrixXd& matrix) {
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMostBalancingSweeps; ++sweep) {
    changed = false;
    for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
      const double own = std::abs(matrix(i, i));
      const double factor =
          std::sqrt((matrix.row(i).lpNorm<1>() - own) / (matrix.col(i).lpNorm<1>() - own));
      if (!std::isnormal(factor) || (factor > 0.7 && factor < 1.4)) continue;
      matrix.col(i) *= factor;
      matrix.row(i) /= factor;
      changed = true;
    }
  }
}

std::vector<Eigenvalue> without_rounding(const std::vector<Eigenvalue>& values) {
  double largest = 0;
  for (const Eigenvalue& value : values) largest = std::max(largest, std::abs(value));
  const double noise = kRounding * largest;
  std::vector<Eigenvalue> clean;
  for (Eigenvalue value : values) {
    const double size = std::abs(value);
    const auto cancels = [&](Eigenvalue other) { return std::abs(value + other) <= 2 * noise; };
    if (size <= kSplitZero * largest && std::ranges::any_of(values, cancels)) value = 0;
    if (std::abs(value.imag()) <= std::max(noise, kNearlyReal * size)) value.imag(0);
    if (std::abs(value.real()) <= std::max(noise, kNearlyImaginary * size)) value.real(0);
    clean.push_back(value);
  }
  return clean;
}

}  // namespace

std::vector<Eigenvalue> eigenvalues(std::vector<double> matrix, std::size_t size) {
  if (size < 2) return {matrix.begin(), matrix.end()};
  const auto n = static_cast<Eigen::Index>(size);
  Eigen::MatrixXd transposed = Eigen::Map<Eigen::MatrixXd>(matrix.data(), n, n);
  balance(transposed);
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(transposed, false);
  if (solver.info() != Eigen::Success) {
    throw std::runtime_error("the time constants cannot be found; look for extreme parameters");
  }
  return without_rounding({solver.eigenvalues().begin(), solver.eigenvalues().end()});
}

std::vector<double> null_projector(const std::vector<std::vector<double>>& columns,
                                   double threshold) {
  const Eigen::Index width = std::ssize(columns);
  const Eigen::Index height = std::ssize(columns.front());
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(std::max(width, height), width);
  Eigen::Index next = 0;
  for (const auto& column : columns) std::ranges::copy(column, matrix.col(next++).data());
  const Eigen::JacobiSVD<Eigen::MatrixXd, Eigen::HouseholderQRPreconditioner> svd(
      matrix, Eigen::ComputeFullV);
  std::vector<double> projector(columns.size() * columns.size());
  for (Eigen::Index k = 0; k < width; ++k) {
    if (svd.singularValues()[k] > threshold * svd.singularValues()[0]) continue;
    auto entry = projector.begin();
    for (const double row : svd.matrixV().col(k)) {
      for (const double column : svd.matrixV().col(k)) *entry++ += row * column;
    }
  }
  return projector;
}

}  // namespace twind::estimation
