#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace twind::estimation {

/// Parts the numbers below `count` into the sets that `linked(a, b)` connects, each in order.
template <class Linked>
std::vector<std::vector<std::size_t>> connected_sets(std::size_t count, const Linked& linked) {
  std::vector<std::vector<std::size_t>> sets;
  std::vector<bool> taken(count);
  for (std::size_t first = 0; first < count; ++first) {
    if (taken[first]) continue;
    std::vector<std::size_t>& set = sets.emplace_back(1, first);
    for (std::size_t k = 0; k < set.size(); ++k) {
      for (std::size_t other = first + 1; other < count; ++other) {
        if (taken[other] || !linked(set[k], other)) continue;
        taken[other] = true;
        set.push_back(other);
      }
    }
    std::ranges::sort(set);
  }
  return sets;
}

}  // namespace twind::estimation
