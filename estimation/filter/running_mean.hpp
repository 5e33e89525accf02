#pragma once

namespace twind::estimation {

/// Counts one more value into a running mean of about the last `Memory`, and returns its weight.
template <int Memory>
double next_weight(int& count) {
  return count < Memory ? 1.0 / ++count : 1.0 / Memory;
}

/// Moves a share, or a mean of counts, towards `value`. One that has all but faded becomes 0, as
/// arithmetic on the very small is slow.
inline void blend(double& share, double value, double weight) {
  share += (value - share) * weight;
  if (share < 1e-9) share = 0;
}

}  // namespace twind::estimation
