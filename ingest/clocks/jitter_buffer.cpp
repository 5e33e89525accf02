#include "ingest/clocks/jitter_buffer.hpp"

#include <algorithm>

#include "sim_core/base/archive.hpp"

namespace twind::ingest {
namespace {

// Beyond this many distinct stamps, the oldest is released early.
constexpr std::size_t kMostHeld = 100'000;

}  // namespace

// An entry matters only if no newer stamp is released as soon as it is.
void JitterBuffer::add(Time stamp, Time arrival) {
  if (stamp <= released_) return;
  const Time until = std::max(arrival + hold_, stamp);
  const auto waiting = held_.begin() + static_cast<std::ptrdiff_t>(first_);
  const auto newer = std::ranges::lower_bound(waiting, held_.end(), stamp, {}, &Held::stamp);
  if (newer != held_.end() && newer->until <= until) return;
  const auto outlasting = std::ranges::lower_bound(waiting, newer, until, {}, &Held::until);
  held_.insert(held_.erase(outlasting, newer), {stamp, until});
  if (held_.size() - first_ > kMostHeld) released_ = held_[first_++].stamp;
}

Time JitterBuffer::released(Time now) {
  for (; first_ < held_.size() && held_[first_].until <= now; ++first_) {
    released_ = held_[first_].stamp;
  }
  if (2 * first_ > held_.size()) {
    held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(first_));
    first_ = 0;
  }
  return released_;
}

void JitterBuffer::serialise(Archive& archive) {
  std::vector<Time> stamps(held_.size() - first_), until(stamps.size());
  for (std::size_t i = 0; i < stamps.size(); ++i) {
    stamps[i] = held_[first_ + i].stamp;
    until[i] = held_[first_ + i].until;
  }
  archive.serialise("released", released_);
  archive.serialise("stamps", stamps);
  archive.serialise("until", until);
  archive.require(stamps.size() == until.size() && std::ranges::is_sorted(stamps) &&
                      std::ranges::is_sorted(until),
                  "buffer");
  first_ = 0;
  held_.resize(stamps.size());
  for (std::size_t i = 0; i < held_.size(); ++i) held_[i] = {stamps[i], until[i]};
}

}  // namespace twind::ingest
