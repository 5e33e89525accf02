#include "estimation/advice/chance_constraint.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/kernel/branch.hpp"

namespace twind::estimation {
namespace {

// A row's spread reaches down to its own quantile, or at least to this one: one sd, if it is
// normal.
constexpr double kWidestTail = 0.16;

// The shared factor is near 1 unless a few members fail where the rest agree, which no back-off
// mends.
constexpr double kMostBackOff = 3;

bool applies(double margin) { return margin < kSureMargin / 2; }

/// The value that all but this share of them reach. Reorders them.
double lower_quantile(std::vector<double>& values, double tail) {
  const double place = std::floor(tail * static_cast<double>(values.size()) + 1e-9);
  const auto at =
      values.begin() + std::min(static_cast<std::ptrdiff_t>(place), std::ssize(values) - 1);
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace

double share_that_holds(MarginRows rows) {
  if (rows.empty()) return 0;
  std::vector<bool> holds(rows[0].size(), true);
  for (const std::vector<double>& row : rows) {
    for (std::size_t m = 0; m < row.size(); ++m) holds[m] = holds[m] && row[m] >= 0;
  }
  return static_cast<double>(std::ranges::count(holds, true)) / static_cast<double>(holds.size());
}

void smooth_out(std::span<std::vector<double>> rows, std::size_t checks) {
  for (std::size_t pair = rows.size() / 2; pair-- > 0;) {
    if (pair % checks == 0) continue;
    for (std::size_t m = 0; m < rows[0].size(); ++m) {
      const double rise = rows[2 * pair][m] - rows[2 * pair - 2][m], least = rows[2 * pair + 1][m];
      rows[2 * pair][m] = least + std::max(rise, 0.0);
      rows[2 * pair + 1][m] = least + std::max(-rise, 0.0);
    }
  }
}

std::vector<double> mean_margins(MarginRows rows) {
  std::vector<double> means;
  for (const std::vector<double>& row : rows) {
    double sum = 0, count = 0;
    for (const double margin : row) {
      if (!applies(margin)) continue;
      sum += margin;
      ++count;
    }
    means.push_back(count > 0 ? sum / count : kSureMargin);
  }
  return means;
}

std::vector<double> backed_off_margins(MarginRows rows, double probability) {
  std::vector<double> medians(rows.size(), kSureMargin), spreads(rows.size()), values;
  std::vector<double> worst(rows.empty() ? 0 : rows[0].size(), HUGE_VAL);  // In spreads.
  double tightest = HUGE_VAL;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    values.clear();
    std::ranges::copy_if(rows[k], std::back_inserter(values), applies);
    if (values.empty()) continue;
    medians[k] = lower_quantile(values, 0.5);
    spreads[k] = medians[k] - lower_quantile(values, std::min(1 - probability, kWidestTail));
    if (!(spreads[k] > 0)) continue;
    tightest = std::min(tightest, medians[k] / spreads[k]);
    for (std::size_t m = 0; m < worst.size(); ++m)
      worst[m] = std::min(worst[m], rows[k][m] / spreads[k]);
  }
  if (tightest == HUGE_VAL) return medians;
  const double factor =
      std::clamp(tightest - lower_quantile(worst, 1 - probability), -kMostBackOff, kMostBackOff);
  for (std::size_t k = 0; k < rows.size(); ++k) medians[k] -= factor * spreads[k];
  return medians;
}

}  // namespace twind::estimation
