#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "sim_core/base/vectors.hpp"

namespace twind::estimation {

/// The linear system z' = A z + w, where w is white noise.
struct LinearSystem {
  std::span<const double> jacobian;  ///< The first rows of A, row by row.
  std::span<const double> drift;     ///< The sd of each entry of w per sqrt(second).

  /// The other rows of A have minus this on the diagonal, and zeros elsewhere. Empty for none.
  std::span<const double> decay{};
};

/// How uncertainty travels along a LinearSystem for one stretch of time: P <- F P F' + Q, with
/// F = exp(A h) and Q the noise integrated through the dynamics.
///
/// Both come from a series over a short step, which is then doubled. That keeps Q positive
/// however stiff A is and however long the stretch. This is a workspace: it remembers its last
/// question, but gives the same bits whether it does or not.
class Transition {
 public:
  /// `mixing` is FilterDesign::mixing, and correlates the first drifts.
  explicit Transition(std::span<const double> mixing = {}, Vectors vectors = widest_vectors());

  /// Its Jacobian must have as many rows in every call.
  void compute(const LinearSystem& system, double seconds);

  /// Carries a symmetric matrix across the stretch. `to` may be `from`.
  void apply(std::span<const double> from, std::span<double> to) { carry(from, to, true); }
  void apply(std::span<double> covariance) { apply(covariance, covariance); }

  /// The same without Q.
  void carry_matrix(std::span<double> matrix) { carry(matrix, matrix, false); }

  /// Multiplies each of several vectors, laid end to end, by F.
  void carry_vectors(std::span<double> vectors);

  /// An entry of F, in one of the Jacobian's rows or on the diagonal.
  double flow(std::size_t row, std::size_t column) const;

  /// An entry of Q, and all of it.
  double noise(std::size_t row, std::size_t column) const;
  std::span<const double> noise();

 private:
  template <class Shape>
  class Series;

  /// Room for the widest vector.
  struct alignas(64) Line {
    std::array<double, 8> entries;
  };

  void resize(const LinearSystem& system);
  void find_intensity();
  void with_shape(const auto& work);
  void carry(std::span<const double> from, std::span<double> to, bool with_noise);
  double stored(const std::vector<Line>& top, std::size_t row, std::size_t column) const;
  double corner_noise(std::size_t row, std::size_t column) const;

  Vectors vectors_;
  std::size_t size_ = 0, rows_ = 0;
  std::vector<double> correlation_;  ///< Of the first drifts.

  // The question.
  std::vector<double> drift_, decay_;
  std::vector<double> jacobian_;   ///< All of A, row by row.
  std::vector<double> intensity_;  ///< The covariance that w adds in a second.
  double seconds_ = -1;

  // The answer.
  std::size_t top_ = 0;     ///< The rows of F and Q that are stored: at least `rows_`.
  std::size_t height_ = 0;  ///< From one of their columns to the next.
  std::vector<Line> flow_, gathered_;
  std::vector<double> kept_, gained_;  ///< Their diagonals below those rows.

  std::vector<Line> scratch_;
  std::vector<double> noise_;
};

}  // namespace twind::estimation
