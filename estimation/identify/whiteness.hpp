#pragma once

#include <span>
#include <vector>

namespace twind::estimation {

/// The p-value of the Ljung-Box test over up to 20 lags: the chance that white noise would be as
/// correlated as these series are together. NaN if they are too short.
double whiteness(std::span<const std::span<const double>> series);

}  // namespace twind::estimation
