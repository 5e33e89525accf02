#pragma once

#include "estimation/identify/least_squares.hpp"

namespace twind::estimation {

/// How well the data pin down the values of a fit.
struct FitUncertainty {
  /// For each value. Infinite if others can make up for it, or if it changes nothing.
  Numbers sds;

  /// The values that change no residual.
  std::vector<std::size_t> idle;

  /// Sets of values that can move together with next to no effect on the residuals.
  std::vector<std::vector<std::size_t>> unidentifiable_sets;

  /// Forgets all but the first `count` values.
  void keep_first(std::size_t count);
};

/// Linearises about an optimum. Each series of residuals is taken as an autoregressive process of
/// its own, so that errors which last for many readings do not count as many independent ones.
/// Of residuals that are known to be `white`, it is the inverse of Fisher's information.
FitUncertainty uncertainty_of(const FitProblem& problem, const FitPoint& point, bool white = false);

}  // namespace twind::estimation
