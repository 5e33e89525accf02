#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace twind::estimation {

/// How uncertainty travels along z' = A z + w for one stretch of time, where w is white noise:
/// P <- F P F' + Q, with F = exp(A h) and Q the noise integrated through the dynamics.
///
/// Both come from a series over a short step, which is then doubled. That keeps Q positive
/// however stiff A is and however long the stretch. This is a workspace: it remembers its last
/// question, but gives the same bits whether it does or not.
class Transition {
 public:
  /// `size` is that of z. `mixing` is FilterDesign::mixing, and correlates the drifts.
  explicit Transition(std::size_t size, std::span<const double> mixing = {});

  /// The covariance that w adds in a second, if `drift` is the sd of each entry per sqrt(second).
  std::span<const double> intensity(std::span<const double> drift);

  /// `jacobian` holds the first rows of A, row by row, and as many in every call. The other rows
  /// are zero.
  void compute(std::span<const double> jacobian, std::span<const double> drift, double seconds);

  /// Carries a symmetric matrix across the stretch.
  void apply(std::span<double> covariance);

  /// Q.
  std::span<const double> noise() const { return noise_; }

 private:
  template <class Matrices>
  void compute_in(Matrices shape);
  template <class Matrices>
  void apply_in(Matrices shape, std::span<double> covariance);

  std::ptrdiff_t size_, rows_ = 0;
  std::vector<double> mixing_, drift_;
  std::vector<double> intensity_;  ///< Of drift_.
  std::vector<double> jacobian_;   ///< All of A, row by row.
  double seconds_ = -1;
  std::vector<double> flow_, noise_;  ///< The first rows of F, and Q, column by column.
  std::vector<double> scratch_;
};

}  // namespace twind::estimation
