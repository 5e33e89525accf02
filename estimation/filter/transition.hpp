#pragma once

#include <cstddef>
#include <span>
#include <vector>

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
  explicit Transition(std::span<const double> mixing = {});

  /// The covariance that w adds in a second.
  std::span<const double> intensity(std::span<const double> drift);

  /// Its Jacobian must have as many rows in every call.
  void compute(const LinearSystem& system, double seconds);

  /// Carries a symmetric matrix across the stretch.
  void apply(std::span<double> covariance);

  /// The same without Q.
  void carry_matrix(std::span<double> matrix);

  /// Multiplies each of several vectors, laid end to end, by F.
  void carry_vectors(std::span<double> vectors);

  /// An entry of F, in one of the Jacobian's rows or on the diagonal.
  double flow(std::size_t row, std::size_t column) const;

  /// Q.
  std::span<const double> noise() const { return noise_; }

 private:
  template <class Matrices>
  void compute_in(Matrices shape);
  template <class Matrices>
  void double_up(Matrices& shape, auto& change, auto& gathered, double step, int halvings);
  template <bool WithNoise, class Matrices>
  void apply_in(Matrices shape, std::span<double> covariance);

  std::ptrdiff_t size_ = 0, rows_ = 0;
  std::ptrdiff_t top_ = 0;  ///< The rows of F that are stored: at least `rows_`.
  std::vector<double> mixing_, drift_, decay_;
  std::vector<double> intensity_;  ///< Of drift_.
  std::vector<double> jacobian_;   ///< All of A, row by row.
  double seconds_ = -1;
  std::vector<double> flow_, noise_;  ///< The top rows of F, and Q, column by column.
  std::vector<double> kept_;          ///< F's diagonal below those rows. Empty if nothing decays.
  std::vector<double> scratch_, lower_;
};

}  // namespace twind::estimation
