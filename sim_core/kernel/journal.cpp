#include "sim_core/kernel/journal.hpp"

#include <algorithm>

namespace twind {
namespace {

// Moving this many samples aside costs about as much as a node of the tree.
constexpr std::ptrdiff_t kMostShifted = 256;

}  // namespace

void Journal::insert(const Sample& sample) {
  if (sorted_.empty() || !comes_before(sample, sorted_.back())) return sorted_.push_back(sample);
  if (waiting_.empty()) {
    const auto place = std::ranges::upper_bound(sorted_, sample, comes_before);
    if (sorted_.end() - place <= kMostShifted) {
      sorted_.insert(place, sample);
      return;
    }
  }
  waiting_.insert(sample);
  if (waiting_.size() > sorted_.size() / 4) samples();
}

bool Journal::holds(const Sample& sample, std::size_t skipped) const {
  if (sorted_.empty() || comes_before(sorted_.back(), sample)) return false;
  const auto is_it = [&](const Sample& tie) {
    if (skipped == 0) return tie == sample;
    --skipped;
    return false;
  };
  const auto [first, last] = waiting_.equal_range(sample);
  return std::ranges::any_of(std::ranges::equal_range(sorted_, sample, comes_before), is_it) ||
         std::any_of(first, last, is_it);
}

Time Journal::time_at(std::size_t index) const {
  const Time sorted = index < sorted_.size() ? sorted_[index].time : kNever;
  return waiting_.empty() ? sorted : std::min(sorted, waiting_.begin()->time);
}

Time Journal::time_of_newest(std::size_t count) const {
  return count > 0 && sorted_.size() > count ? sorted_[sorted_.size() - count].time : kDawn;
}

const std::deque<Sample>& Journal::samples() const {
  if (waiting_.empty()) return sorted_;
  const auto settled =
      std::ranges::upper_bound(sorted_, *waiting_.begin(), comes_before) - sorted_.begin();
  const auto old_size = std::ssize(sorted_);
  sorted_.insert(sorted_.end(), waiting_.begin(), waiting_.end());
  waiting_.clear();
  std::inplace_merge(sorted_.begin() + settled, sorted_.begin() + old_size, sorted_.end(),
                     InOrder());
  return sorted_;
}

void Journal::drop_first(std::size_t count) {
  samples();
  sorted_.erase(sorted_.begin(), sorted_.begin() + static_cast<std::ptrdiff_t>(count));
}

}  // namespace twind
