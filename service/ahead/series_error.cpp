#include "service/ahead/series_error.hpp"

#include <cmath>
#include <vector>

namespace twind::service {
namespace {

constexpr std::size_t kFewestMisses = 8, kMostMisses = 256;

}  // namespace

SeriesError error_from_misses(std::span<const SeriesPoint> misses) {
  if (misses.size() < kFewestMisses) return {};
  std::vector<double> errors;
  const std::size_t stride = (misses.size() + kMostMisses - 1) / kMostMisses;
  for (std::size_t i = 0; i < misses.size(); i += stride) errors.push_back(misses[i].value);
  const auto product = [&](std::size_t lag) {
    double sum = 0;
    for (std::size_t i = lag; i < errors.size(); ++i) sum += errors[i] * errors[i - lag];
    return sum / static_cast<double>(errors.size() - lag);
  };
  const double variance = product(0);
  if (!std::isnormal(variance)) return {};
  double lags = 0.5;  // The correlation is summed as far as its first zero.
  for (std::size_t lag = 1; lag < errors.size(); ++lag) {
    const double correlation = product(lag) / variance;
    if (correlation <= 0) break;
    lags += correlation;
  }
  const double gap =
      to_seconds(misses.back().time - misses.front().time) / static_cast<double>(errors.size() - 1);
  return {std::sqrt(variance), std::max(from_seconds(lags * gap), Duration(1))};
}

}  // namespace twind::service
