#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind::service {

/// A timer for each of many subjects, as plain data. It is a tournament tree, so setting one, and
/// finding the first, take time in the logarithm of their number.
class Timers {
 public:
  /// None is set.
  explicit Timers(std::size_t count) : times_(2 * std::bit_ceil(count), kNever) {}

  /// kNever if it is not set.
  Time time_of(std::uint32_t subject) const { return times_[leaves() + subject]; }

  void set(std::uint32_t subject, Time time) {
    std::size_t at = leaves() + subject;
    times_[at] = time;
    for (at /= 2; at > 0; at /= 2) times_[at] = std::min(times_[2 * at], times_[2 * at + 1]);
  }

  /// Clears each that is due by `until`, and calls `ring(subject, time)`, which may set more. Ties
  /// go by subject.
  template <class Ring>
  void run(Time until, const Ring& ring) {
    for (Time time = times_[1]; time <= until && time != kNever; time = times_[1]) {
      std::size_t at = 1;
      while (at < leaves()) at = times_[2 * at] == time ? 2 * at : 2 * at + 1;
      const auto subject = static_cast<std::uint32_t>(at - leaves());
      set(subject, kNever);
      ring(subject, time);
    }
  }

 private:
  std::size_t leaves() const { return times_.size() / 2; }

  std::vector<Time> times_;  ///< Entry i is the earlier of 2i and 2i + 1.
};

}  // namespace twind::service
