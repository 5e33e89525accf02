#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind::plot {

/// Leaves room to subtract and scale values without overflow.
inline constexpr double kLargestValue = 1e300;

struct Point {
  Time time;
  double value = 0;

  bool operator==(const Point&) const = default;
};

/// What is kept of the points in one slice of time: all that a line through them would show, if
/// the slice were a pixel wide.
struct Bucket {
  Point first, lowest, highest, last;
  Point sample;             ///< Any of the slice's points, each as likely as the others.
  std::uint64_t lot = 0;    ///< The sample's random number. The least wins when slices merge.
  Time broken_at = kNever;  ///< When the line ended after `last`, if it did.
};

/// A stream of points in bounded memory. Time is cut into equal slices, which double in length
/// whenever too many hold a point, so the range need not be known beforehand.
class Trace {
 public:
  static constexpr std::size_t kMostBuckets = 4096;

  /// Points come in time order; one that does not is drawn at the latest time so far. NaN breaks
  /// the line, unless it resumes within the same slice. Sizes stop at kLargestValue.
  void add(Time time, double value);

  /// The slices that hold a point, in time order.
  const std::vector<Bucket>& buckets() const { return buckets_; }

  /// The same, merged into at most `most` (at least 1).
  std::vector<Bucket> buckets(std::size_t most) const;

 private:
  void append(const Bucket& bucket);
  void coarsen(std::size_t most);
  std::uint64_t slice_of(Time time) const;

  std::vector<Bucket> buckets_;
  int shift_ = 0;  // A slice lasts 2^shift_ ns.
  std::uint64_t count_ = 0;
};

}  // namespace twind::plot
