#include "service/web/chart/thinning.hpp"

#include <bit>
#include <cmath>

namespace twind::service {

std::vector<ChartRow> chart_rows(PastRows rows) {
  std::vector<ChartRow> made;
  made.reserve(rows.times.size());
  for (std::size_t i = 0; i < rows.times.size(); ++i) {
    made.push_back({rows.times[i], std::move(rows.values[i]), std::move(rows.sd[i])});
  }
  return made;
}

Duration slot_width(Duration least) {
  const std::int64_t count = std::chrono::ceil<std::chrono::milliseconds>(least).count();
  return std::chrono::milliseconds(
      std::bit_ceil(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1))));
}

void fold_readings(std::span<Sample> slot) {
  const auto [low, high] = std::ranges::minmax_element(slot, {}, &Sample::value);
  const Sample earlier = *std::min(low, high), later = *std::max(low, high);
  slot.front() = earlier;
  slot.back() = later;
}

void fold_rows(std::span<ChartRow> slot, const std::vector<Quantity>& quantities) {
  for (std::size_t column = 0; column < quantities.size(); ++column) {
    if (quantities[column].wrap) continue;
    const auto value = [&](std::size_t row) { return slot[row].values[column]; };
    std::size_t low = 0, high = 0;
    for (std::size_t row = 1; row < slot.size(); ++row) {
      if (std::isnan(value(low)) || value(row) < value(low)) low = row;
      if (std::isnan(value(high)) || value(row) >= value(high)) high = row;
    }
    const auto copy = [&](std::size_t from, ChartRow& to) {
      to.values[column] = value(from);
      to.sd[column] = slot[from].sd[column];
    };
    if (low == high) continue;
    copy(std::min(low, high), slot.front());
    copy(std::max(low, high), slot.back());
  }
}

}  // namespace twind::service
