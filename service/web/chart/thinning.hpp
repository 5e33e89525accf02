#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "service/twin/snapshot.hpp"
#include "sim_core/kernel/blueprint.hpp"
#include "sim_core/kernel/sample.hpp"

// Thinning that keeps extremes: time is cut into slots, and each slot keeps two entries, with its
// lowest and its highest values in the order in which they came. Slots are a power of two
// milliseconds wide and lie on multiples of that, so that thinning again loses no extreme, and a
// chart that is fetched again does not flicker.

namespace twind::service {

struct ChartRow {
  Time time{};
  std::vector<double> values, sd;  ///< One for each quantity.
};

std::vector<ChartRow> chart_rows(PastRows rows);

/// The narrowest slot that is at least this wide.
Duration slot_width(Duration least);

/// Puts the two extreme readings at the ends of the slot.
void fold_readings(std::span<Sample> slot);

/// Puts each quantity's two extremes into the rows at the ends of the slot, which keep their
/// times. An angle has no extremes, and stays as it is.
void fold_rows(std::span<ChartRow> slot, const std::vector<Quantity>& quantities);

/// Shows each slot of `entries`, which are in order of time. `width` is given a slot's first time.
template <class Entry, class Width, class Visit>
void for_each_slot(std::span<Entry> entries, const Width& width, const Visit& visit) {
  for (auto first = entries.begin(); first != entries.end();) {
    const Duration step = width(first->time);
    const Time end((first->time.time_since_epoch() / step + 1) * step);
    const auto last = std::find_if(first + 1, entries.end(),
                                   [&](const Entry& entry) { return entry.time >= end; });
    visit(std::span<Entry>(first, last));
    first = last;
  }
}

/// Thins the entries from `first` to before `last`. Returns whether any had to go.
template <class Entry, class Width, class Fold>
bool thin(std::vector<Entry>& entries, std::size_t first, std::size_t last, const Width& width,
          const Fold& fold) {
  std::size_t kept = first;
  const auto keep = [&](Entry& entry) { std::swap(entries[kept++], entry); };
  for_each_slot(std::span(entries).subspan(first, last - first), width, [&](std::span<Entry> slot) {
    if (slot.size() > 2) fold(slot);
    keep(slot.front());
    if (slot.size() > 1) keep(slot.back());
  });
  entries.erase(entries.begin() + static_cast<std::ptrdiff_t>(kept),
                entries.begin() + static_cast<std::ptrdiff_t>(last));
  return kept < last;
}

}  // namespace twind::service
