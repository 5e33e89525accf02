#pragma once

#include <span>
#include <vector>

#include "estimation/diagnosis/fault_fit.hpp"

namespace twind::estimation {

/// The probabilities of an episode's explanations. They add up to 1.
struct Odds {
  std::vector<double> fits{};  ///< For each of them.
  double nothing = 0;          ///< That the readings need no fault.
  double misfit = 0;           ///< That the best leaves too much unexplained.
  double temper = 1;           ///< What the squares of the residuals were divided by.
  bool has_passed = false;     ///< The last third of the readings need no fault.

  std::size_t likeliest() const;

  /// Whether some hypothesis accounts for the readings.
  bool is_explained() const { return nothing + misfit < 0.5; }
};

/// By Bayes' rule, with Laplace's approximation for the size and the onset
/// (docs/reference/diagnosis.md).
Odds odds_of(FaultReplay& replay, std::span<const FaultFit> fits);

}  // namespace twind::estimation
