#pragma once

#include "sim_core/base/time.hpp"

namespace twind {

/// The nanosecond at which `holds` turns true, given that it is false at `before` and true at
/// `after`. Neither end is tried. An instant is a Time or a Duration.
template <class Instant, class Test>
Instant bisect(Instant before, Instant after, const Test& holds) {
  while (after - before > Duration(1)) {
    const Instant middle = before + (after - before) / 2;
    (holds(middle) ? after : before) = middle;
  }
  return after;
}

}  // namespace twind
