#include "service/store/peak_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "service/twin/past_recorder.hpp"

namespace twind::service {
namespace {

/// A peak stands out from both ends of its minute by more than so many of its sd, and by more than
/// this share of its variable's range.
constexpr double kPeakSds = 3, kPeakShare = 0.1;

std::int64_t minute_of(Time time) { return time.time_since_epoch() / kThinStep; }

/// For each quantity, its highest value less its lowest. An angle has no peaks, and gets 0.
std::vector<double> ranges_of(const PastChunk& chunk) {
  std::vector<double> ranges;
  for (const Quantity& quantity : *chunk.quantities) {
    double low = kNoValue, high = kNoValue;
    for (const std::vector<double>& row : chunk.rows.values) {
      low = std::fmin(low, row[ranges.size()]);
      high = std::fmax(high, row[ranges.size()]);
    }
    ranges.push_back(quantity.wrap ? 0 : high - low);
  }
  return ranges;
}

/// The most prominent rows between `first` and `last`.
std::vector<std::size_t> peaks_between(const PastRows& rows, std::size_t first, std::size_t last,
                                       const std::vector<double>& ranges) {
  std::map<std::size_t, double> prominence;
  for (std::size_t column = 0; column < ranges.size(); ++column) {
    if (!(ranges[column] > 0)) continue;
    for (const double sign : {1.0, -1.0}) {
      const auto height = [&](std::size_t row) { return sign * rows.values[row][column]; };
      std::size_t top = first;
      for (std::size_t row = first; row < last; ++row) {
        if (std::isnan(height(top)) || height(row) > height(top)) top = row;
      }
      const double rise = height(top) - std::fmax(height(first), height(last));
      if (rise > std::fmax(kPeakSds * rows.sd[top][column], kPeakShare * ranges[column])) {
        prominence[top] = std::max(prominence[top], rise / ranges[column]);
      }
    }
  }
  std::vector<std::size_t> peaks;
  peaks.reserve(prominence.size());
  for (const auto& [row, share] : prominence) peaks.push_back(row);
  std::ranges::stable_sort(peaks, std::greater(), [&](std::size_t row) { return prominence[row]; });
  peaks.resize(std::min(peaks.size(), kMostPeakRows));
  return peaks;
}

}  // namespace

PastRows thinned_to_minutes(const PastChunk& fine, Time previous) {
  const PastRows& rows = fine.rows;
  const std::vector<double> ranges = ranges_of(fine);
  std::set<std::size_t> kept;
  for (std::size_t first = 0, next = 0; first < rows.times.size(); first = next) {
    const std::int64_t minute = minute_of(rows.times[first]);
    while (next < rows.times.size() && minute_of(rows.times[next]) == minute) ++next;
    if (minute != minute_of(previous)) kept.insert(first);
    const std::size_t last = std::min(next, rows.times.size() - 1);
    for (const std::size_t peak : peaks_between(rows, first, last, ranges)) kept.insert(peak);
  }
  PastRows thin;
  for (const std::size_t row : kept) thin.add(rows.times[row], rows.values[row], rows.sd[row]);
  return thin;
}

}  // namespace twind::service
