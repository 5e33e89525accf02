#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "sim_core/kernel/branch.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind {

/// One member at one check of a requirement.
struct MarginPlace {
  std::size_t checks = 0, check = 0;
  std::size_t members = 0, member = 0;
};

/// Enters the margins of a requirement's parts into its EnsembleResult::margins: as they are `now`,
/// and the `least` since the check before. That then starts afresh, or is empty after the last.
inline void record_margins(std::vector<std::vector<double>>& rows, const MarginPlace& place,
                           std::span<const double> now, std::vector<double>& least) {
  if (rows.empty())
    rows.assign(2 * place.checks * now.size(), std::vector(place.members, kNoValue));
  for (std::size_t part = 0; part < now.size(); ++part) {
    const std::size_t row = 2 * (part * place.checks + place.check);
    rows[row][place.member] = now[part];
    rows[row + 1][place.member] = least.empty() ? now[part] : std::min(least[part], now[part]);
  }
  least.assign(place.check + 1 < place.checks ? now.size() : 0, kSureMargin);
}

}  // namespace twind
