#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "sim_core/equations/model_source.hpp"
#include "sim_core/equations/operand.hpp"

namespace twind {

/// The finite differences of one field, of second order.
struct Grid {
  Operand from, to;
  std::size_t points;
  std::array<FieldEnd::Kind, 2> ends;  ///< Left and right.

  /// The state at a point that has one, and what is given at an end (0 is left). Only what a
  /// formula needs is asked for, so one end may be given in terms of the other.
  std::function<Operand(std::size_t point)> state;
  std::function<Operand(std::size_t end)> given;

  std::size_t last() const { return points - 1; }
  Operand spacing() const;
  Operand position(std::size_t point) const;

  /// The value (order 0), or the first or second derivative, at a point.
  Operand at(int order, std::size_t point) const;

  /// The first derivative for a field that moves to the right at `velocity`. It is central while
  /// `diffusion` keeps that from wiggling, and beyond that leans upwind as far as it must.
  Operand carried_slope(std::size_t point, Operand velocity, Operand diffusion) const;

  /// A position counted in points from the left, and the linear interpolation there. Beyond an end
  /// it holds.
  Operand index_of(Operand position) const;
  Operand between(int order, double index) const;
  Operand between(int order, Operand index) const;

 private:
  Operand value(std::size_t point) const;
  Operand at_end(int order, std::size_t end) const;
  Operand limited_rise(std::size_t point) const;
  Operand upwind_slope(std::size_t point, std::size_t inlet) const;
};

}  // namespace twind
