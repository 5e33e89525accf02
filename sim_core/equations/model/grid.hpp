#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "sim_core/equations/graph/symbolic.hpp"
#include "sim_core/equations/model/model_source.hpp"

namespace twind {

/// The finite differences of one field, of second order.
struct Grid {
  Symbolic from, to;
  std::size_t points;
  std::array<FieldEnd::Kind, 2> ends;  ///< Left and right.

  /// The state at a point that has one, and what is given at an end (0 is left). Only what a
  /// formula needs is asked for, so one end may be given in terms of the other.
  std::function<Symbolic(std::size_t point)> state;
  std::function<Symbolic(std::size_t end)> given;

  std::size_t last() const { return points - 1; }
  Symbolic spacing() const;
  Symbolic position(std::size_t point) const;

  /// The value (order 0), or the first or second derivative, at a point.
  Symbolic at(int order, std::size_t point) const;

  /// The first derivative for a field that moves to the right at `velocity`. It is central while
  /// `diffusion` keeps that from wiggling, and beyond that leans upwind as far as it must.
  Symbolic carried_slope(std::size_t point, Symbolic velocity, Symbolic diffusion) const;

  /// A position counted in points from the left, and the linear interpolation there. Beyond an end
  /// it holds.
  Symbolic index_of(Symbolic position) const;
  Symbolic between(int order, double index) const;
  Symbolic between(int order, Symbolic index) const;

 private:
  Symbolic value(std::size_t point) const;
  Symbolic at_end(int order, std::size_t end) const;
  Symbolic limited_rise(std::size_t point) const;
  Symbolic upwind_slope(std::size_t point, std::size_t inlet) const;
};

}  // namespace twind
