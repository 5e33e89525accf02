#include "sim_core/equations/model/grid.hpp"

#include <algorithm>
#include <cmath>

namespace twind {
namespace {

constexpr double kOnAPoint = 1e-9;  // of a spacing
constexpr double kFlat = 1e-200;    // keeps 0/0 out of the limiter

}  // namespace

Symbolic Grid::spacing() const {
  return (to - from).at_least(from.number(0)) / static_cast<double>(last());
}

Symbolic Grid::position(std::size_t point) const {
  if (point == 0 || point == last()) return point == 0 ? from : to;
  return from + (to - from) * static_cast<double>(point) / static_cast<double>(last());
}

Symbolic Grid::value(std::size_t point) const {
  if (point == 0 && ends[0] == FieldEnd::Kind::value) return given(0);
  if (point == last() && ends[1] == FieldEnd::Kind::value) return given(1);
  return state(point);
}

Symbolic Grid::at(int order, std::size_t point) const {
  if (order == 0) return value(point);
  if (point == 0 || point == last()) return at_end(order, point == 0 ? 0 : 1);
  const Symbolic h = spacing();
  if (order == 1) return (value(point + 1) - value(point - 1)) / (h * 2);
  return ((value(point + 1) - value(point)) - (value(point) - value(point - 1))) / (h * h);
}

Symbolic Grid::at_end(int order, std::size_t end) const {
  const auto inward = [&](std::size_t steps) { return value(end == 0 ? steps : last() - steps); };
  const Symbolic h = end == 0 ? spacing() : -spacing();
  if (ends[end] == FieldEnd::Kind::slope) {
    // The slope fixes a ghost point beyond the end.
    return order == 1 ? given(end) : (inward(1) - inward(0) - h * given(end)) * 2 / (h * h);
  }
  if (order == 1) return (inward(1) * 4 - inward(0) * 3 - inward(2)) / (h * 2);
  return (inward(0) * 2 - inward(1) * 5 + inward(2) * 4 - inward(3)) / (h * h);
}

/// The rise across a point's cell, by van Albada's limiter: the mean of the rises on both sides
/// where they agree, and near the smaller at a front.
Symbolic Grid::limited_rise(std::size_t point) const {
  const Symbolic a = value(point) - value(point - 1);
  const Symbolic b = value(point + 1) - value(point);
  return a * b / (a * a + b * b + a.number(kFlat)) * (a + b);
}

/// Rises count from left to right for either `inlet`, so that both directions share their nodes.
Symbolic Grid::upwind_slope(std::size_t point, std::size_t inlet) const {
  const std::size_t steps = inlet == 0 ? point : last() - point;
  if (steps == 0) return ends[inlet] == FieldEnd::Kind::slope ? given(inlet) : from.number(0);
  const std::size_t upstream = inlet == 0 ? point - 1 : point + 1;
  const Symbolic step = value(std::max(point, upstream)) - value(std::min(point, upstream));
  const Symbolic before = steps == 1 ? step : limited_rise(upstream);
  if (steps == last()) return (step * 2 - before) / spacing();
  return (step + (limited_rise(point) - before) * 0.5) / spacing();
}

Symbolic Grid::carried_slope(std::size_t point, Symbolic velocity, Symbolic diffusion) const {
  const Symbolic zero = from.number(0);
  const Symbolic advection = velocity.apply(Operation::abs) * spacing();
  const Symbolic damping = diffusion.at_least(zero) * 2;
  const Symbolic dominates = damping < advection;
  if (velocity.is(0) || dominates.is(0)) return at(1, point);
  const Symbolic rightward = zero < velocity;
  const Symbolic upwind = rightward.select(upwind_slope(point, 0), upwind_slope(point, 1));
  if (damping.is(0)) return upwind;
  const Symbolic central = at(1, point);
  return dominates.select(upwind + (central - upwind) * (damping / advection), central);
}

Symbolic Grid::index_of(Symbolic position) const {
  const auto end = static_cast<double>(last());
  if (position.node() == from.node()) return from.number(0);
  if (position.node() == to.node()) return from.number(end);
  return (position - from) / (to - from) * end;
}

Symbolic Grid::between(int order, double index) const {
  const double nearest = std::round(index);
  if (std::abs(index - nearest) <= kOnAPoint) return at(order, static_cast<std::size_t>(nearest));
  const double left = std::floor(index);
  const auto point = static_cast<std::size_t>(left);
  return at(order, point) * (left + 1 - index) + at(order, point + 1) * (index - left);
}

Symbolic Grid::between(int order, Symbolic index) const {
  const auto number = [&](std::size_t point) { return index.number(static_cast<double>(point)); };
  const Symbolic held = index.at_least(number(0)).at_most(number(last()));
  std::vector<Symbolic> cells;
  for (std::size_t point = 0; point < last(); ++point) {
    const Symbolic left = at(order, point);
    cells.push_back(left + (at(order, point + 1) - left) * (held - number(point)));
  }
  // A balanced choice keeps the gradient's cost near that of the value.
  for (std::size_t width = 1; width < cells.size(); width *= 2) {
    for (std::size_t i = 0; i + width < cells.size(); i += 2 * width) {
      cells[i] = (held < number(i + width)).select(cells[i], cells[i + width]);
    }
  }
  return cells.front();
}

}  // namespace twind
