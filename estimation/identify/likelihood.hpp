#pragma once

/// How well a filter with given noise and drift foresees the readings of logs.

#include <span>
#include <vector>

#include "estimation/filter/filter_settings.hpp"
#include "sim_core/kernel/pass.hpp"

namespace twind::estimation {

/// The segments without the readings that the twin's own gate refuses.
std::vector<LogSegment> without_wild_readings(const FilterSettings& settings,
                                              std::span<const LogSegment> segments);

/// For each state, the distance from its lowest estimate to its highest.
std::vector<double> state_ranges(const FilterSettings& settings,
                                 std::span<const LogSegment> segments);

struct Likelihood {
  double cost = 0;  ///< Minus its logarithm, but for a constant.

  /// The cost's slope towards each variant, and its expected curvature (Fisher's information), row
  /// by row. The way to a variant has length 1.
  std::vector<double> slope{};
  std::vector<double> information{};

  /// For each signal, the mean squared error of forecasts over the variance that they claim.
  std::vector<double> forecast_nis{};
};

/// The likelihood of every reading under `variants[0]`, as predicted from the reading before it,
/// and also by a forecast from further back. The other variants differ a little from the first.
/// Gates are off, as a filter could otherwise gain by refusing what it did not foresee.
Likelihood likelihood_of(std::span<const FilterSettings> variants,
                         std::span<const LogSegment> segments);

}  // namespace twind::estimation
