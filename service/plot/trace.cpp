#include "service/plot/trace.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twind::plot {
namespace {

/// Well-mixed bits from a counter, so that no period in the data can line up with the sample.
std::uint64_t scrambled(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) {
    bits *= 0x9E3779B97F4A7C15U;
    bits ^= bits >> 32U;
  }
  return bits;
}

void absorb(Bucket& bucket, const Bucket& later) {
  if (later.lowest.value < bucket.lowest.value) bucket.lowest = later.lowest;
  if (later.highest.value > bucket.highest.value) bucket.highest = later.highest;
  if (later.lot < bucket.lot) {
    bucket.sample = later.sample;
    bucket.lot = later.lot;
  }
  bucket.last = later.last;
  bucket.broken_at = later.broken_at;
}

}  // namespace

void Trace::add(Time time, double value) {
  if (!buckets_.empty()) time = std::max(time, buckets_.back().last.time);
  if (std::isnan(value)) {
    if (!buckets_.empty()) buckets_.back().broken_at = std::min(buckets_.back().broken_at, time);
    return;
  }
  const Point point{time, std::clamp(value, -kLargestValue, kLargestValue)};
  append({point, point, point, point, point, scrambled(++count_), kNever});
  coarsen(kMostBuckets);
}

std::vector<Bucket> Trace::buckets(std::size_t most) const {
  Trace copy = *this;
  copy.coarsen(std::max<std::size_t>(most, 1));
  return std::move(copy.buckets_);
}

void Trace::append(const Bucket& bucket) {
  if (!buckets_.empty() && slice_of(bucket.first.time) == slice_of(buckets_.back().first.time)) {
    absorb(buckets_.back(), bucket);
  } else {
    buckets_.push_back(bucket);
  }
}

void Trace::coarsen(std::size_t most) {
  while (buckets_.size() > most) {
    ++shift_;
    for (const Bucket& bucket : std::exchange(buckets_, {})) append(bucket);
  }
}

std::uint64_t Trace::slice_of(Time time) const {
  const auto bits = [](Time t) { return static_cast<std::uint64_t>(t.time_since_epoch().count()); };
  return shift_ < 64 ? (bits(time) - bits(buckets_.front().first.time)) >> shift_ : 0;
}

}  // namespace twind::plot
