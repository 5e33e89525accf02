#include "sim_core/kernel/journal.hpp"

#include <algorithm>
#include <array>

#include "sim_core/kernel/sample_packing.hpp"

namespace twind {
namespace {

// Moving this many samples aside costs about as much as a node of the tree.
constexpr std::ptrdiff_t kMostShifted = 256;

}  // namespace

void Journal::insert(const Sample& sample) {
  unpack_for(sample);
  if (sorted_.empty() || !comes_before(sample, sorted_.back())) return sorted_.push_back(sample);
  if (waiting_.empty()) {
    const auto place = std::ranges::upper_bound(sorted_, sample, comes_before);
    if (sorted_.end() - place <= kMostShifted) {
      sorted_.insert(place, sample);
      return;
    }
  }
  waiting_.insert(sample);
  if (waiting_.size() > sorted_.size() / 4) merge_waiting();
}

bool Journal::holds(const Sample& sample, std::size_t skipped) const {
  unpack_for(sample);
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
  if (index == 0 && packed_.count > 0) {
    Sample first{packed_.before};
    unpack(packed_.bytes.data(), first);
    return first.time;
  }
  if (index < packed_.count) unpack_all();
  index -= packed_.count;
  const Time sorted = index < sorted_.size() ? sorted_[index].time : kNever;
  return waiting_.empty() ? sorted : std::min(sorted, waiting_.begin()->time);
}

Time Journal::time_of_newest(std::size_t count) const {
  if (count >= packed_.count + sorted_.size()) return kDawn;
  unpack_all();
  return count > 0 ? sorted_[sorted_.size() - count].time : kDawn;
}

const std::deque<Sample>& Journal::samples() const {
  unpack_all();
  merge_waiting();
  return sorted_;
}

std::ranges::subrange<std::deque<Sample>::const_iterator> Journal::from(std::size_t index) const {
  if (index < packed_.count) unpack_all();
  merge_waiting();
  return {sorted_.begin() + static_cast<std::ptrdiff_t>(index - packed_.count), sorted_.end()};
}

void Journal::merge_waiting() const {
  if (waiting_.empty()) return;
  const auto settled =
      std::ranges::upper_bound(sorted_, *waiting_.begin(), comes_before) - sorted_.begin();
  const auto old_size = std::ssize(sorted_);
  sorted_.insert(sorted_.end(), waiting_.begin(), waiting_.end());
  waiting_.clear();
  std::inplace_merge(sorted_.begin() + settled, sorted_.begin() + old_size, sorted_.end(),
                     InOrder());
}

void Journal::drop_first(std::size_t count) {
  Sample dropped{packed_.before};
  const std::uint8_t* kept = packed_.bytes.data();
  for (; count > 0 && packed_.count > 0; --count, --packed_.count) kept = unpack(kept, dropped);
  packed_.before = dropped.time;
  packed_.bytes.erase(packed_.bytes.begin(), packed_.bytes.begin() + (kept - packed_.bytes.data()));
  merge_waiting();
  sorted_.erase(sorted_.begin(), sorted_.begin() + static_cast<std::ptrdiff_t>(count));
}

void Journal::pack_first(std::size_t count) {
  merge_waiting();
  std::vector<std::uint8_t>& bytes = packed_.bytes;
  if (packed_.count == 0) packed_.before = packed_.last.time;
  for (; packed_.count < count; ++packed_.count, sorted_.pop_front()) {
    std::array<std::uint8_t, kLongestPackedSample> code{};
    std::uint8_t* const end = pack(sorted_.front(), packed_.last.time, code.data());
    if (bytes.capacity() < bytes.size() + code.size())
      bytes.reserve(bytes.size() + bytes.size() / 8 + 4 * code.size());  // Not twice as much.
    bytes.insert(bytes.end(), code.data(), end);
    packed_.last = sorted_.front();
  }
}

void Journal::unpack_all() const {
  if (packed_.count == 0) return;
  sorted_.insert(sorted_.begin(), packed_.count, {});
  Sample sample{packed_.before};
  const std::uint8_t* bytes = packed_.bytes.data();
  for (auto next = sorted_.begin(); packed_.count > 0; --packed_.count) {
    bytes = unpack(bytes, sample);
    *next++ = sample;
  }
  packed_ = {};
}

/// If it may belong among the packed ones, or tie with one.
void Journal::unpack_for(const Sample& sample) const {
  if (packed_.count > 0 && !comes_before(packed_.last, sample)) unpack_all();
}

}  // namespace twind
