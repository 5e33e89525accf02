#include "sim_core/dynamics/solvers/sparse_lu.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind {
namespace {

/// The entries off the diagonal that are still to be eliminated, each with its slot.
struct Pattern {
  explicit Pattern(std::size_t size) : rows(size), columns(size), slot_count(size) {}

  /// Makes the entry if it is new.
  std::uint32_t slot(std::uint32_t row, std::uint32_t column) {
    if (row == column) return row;
    const auto [entry, is_new] = rows[row].emplace(column, static_cast<std::uint32_t>(slot_count));
    if (is_new) columns[column].emplace(row, static_cast<std::uint32_t>(slot_count++));
    return entry->second;
  }

  /// The multiplications that a pivot costs, which bound its fill-in (Markowitz's count).
  std::size_t cost(std::uint32_t pivot) const { return rows[pivot].size() * columns[pivot].size(); }

  std::vector<std::map<std::uint32_t, std::uint32_t>> rows, columns;
  std::size_t slot_count;
};

}  // namespace

SparseLu::SparseLu(std::size_t size, std::span<const Entry> pattern) : size_(size) {
  Pattern rest(size);
  for (const Entry& entry : pattern) slots_.push_back(rest.slot(entry.row, entry.column));
  std::vector<std::uint32_t> candidates(size);
  std::iota(candidates.begin(), candidates.end(), 0U);

  while (!candidates.empty()) {
    const auto cheapest =
        std::ranges::min_element(candidates, {}, [&](std::uint32_t i) { return rest.cost(i); });
    const std::uint32_t pivot = *cheapest;
    candidates.erase(cheapest);
    // A chain is then eliminated from both ends in turn, and the two halves overlap in time.
    std::ranges::reverse(candidates);
    if (updates_.size() + rest.cost(pivot) > kMostEliminations) {
      throw InputError(fmt::format(
          "the {} states are so densely coupled that one step needs more than {} operations; "
          "use fewer states",
          size, kMostEliminations));
    }
    for (const auto& [row, lower] : rest.columns[pivot]) {
      lower_.push_back({row, lower, pivot});
      for (const auto& [column, upper] : rest.rows[pivot]) {
        updates_.push_back({rest.slot(row, column), lower, upper});
      }
      rest.rows[row].erase(pivot);
    }
    for (const auto& [column, upper] : rest.rows[pivot]) {
      upper_.push_back({pivot, upper, column});
      rest.columns[column].erase(pivot);
    }
    pivots_.push_back({pivot, lower_.size(), updates_.size(), upper_.size()});
  }
  slot_count_ = rest.slot_count;
}

}  // namespace twind
