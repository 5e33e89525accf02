#include "estimation/identify/whiteness.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/kalman/covariance.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kMostLags = 20;
constexpr std::size_t kReadingsForEachLag = 5;

}  // namespace

double whiteness(std::span<const std::span<const double>> series) {
  std::size_t longest = 0;
  double count = 0, squares = 0;
  for (const std::span<const double> one : series) {
    longest = std::max(longest, one.size());
    count += static_cast<double>(one.size());
    squares += dot(one, one);
  }
  // With an even number, the tail of chi-square is a short sum.
  const std::size_t lags = std::min(kMostLags, longest / kReadingsForEachLag) / 2 * 2;
  if (lags == 0 || squares == 0) return std::nan("");
  double statistic = 0;
  for (std::size_t lag = 1; lag <= lags; ++lag) {
    double products = 0, pairs = 0;
    for (const std::span<const double> one : series) {
      if (one.size() <= lag) continue;
      products += dot(one.subspan(lag), one);
      pairs += static_cast<double>(one.size() - lag);
    }
    statistic += count * (count + 2) * std::pow(products / squares, 2) / pairs;
  }
  double term = std::exp(-statistic / 2), tail = 0;
  for (std::size_t k = 1; k <= lags / 2; ++k) {
    tail += term;
    term *= statistic / 2 / static_cast<double>(k);
  }
  return tail;
}

}  // namespace twind::estimation
