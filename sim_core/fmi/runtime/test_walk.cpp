#include "sim_core/fmi/runtime/test_walk.hpp"

#include <algorithm>

namespace twind::fmi {

bool agree(std::span<const double> a, std::span<const double> b, double share) {
  constexpr double kSmall = 1e-2;  // Noise does not shrink with a value that is near zero.
  return std::ranges::equal(a, b, [&](double x, double y) {
    return x == y || (std::isnan(x) && std::isnan(y)) ||
           std::abs(x - y) <= share * (std::min(std::abs(x), std::abs(y)) + kSmall);
  });
}

Point scattered(const Package& package, Point from, double spread, Random& random) {
  for (std::size_t value = package.layout.first_input; value < from.values.size(); ++value) {
    const Scalar& scalar = package.scalar_of(value);
    double& x = from.values[value];
    const double size = spread * std::max(std::abs(x), scalar.nominal);
    const double low = std::max(x - size, scalar.min), high = std::min(x + size, scalar.max);
    if (scalar.type == Type::boolean) {
      x = random.chance(0.5) ? 1 : 0;
    } else if (!scalar.is_real()) {
      if (x + 1 <= scalar.max && random.chance(0.5)) ++x;
    } else if (low < high) {
      x = random.uniform(low, high);
    }
  }
  return from;
}

void visit(Instance& instance, const Package& package, const Point& point) {
  for (std::size_t value = package.layout.first_input; value < instance.held().size(); ++value) {
    if (package.scalar_of(value).variability == Variability::continuous)
      instance.set(value, point.values[value]);
  }
  instance.move_to(point.time, package.layout.states_at(point));
}

Readings read_all(Instance& instance, const Package& package) {
  const Layout& layout = package.layout;
  Readings readings(layout.state_count() + layout.computed.size());
  instance.get(layout.computed, std::span(readings).subspan(layout.state_count()));
  instance.get_derivatives(std::span(readings).first(layout.state_count()));
  return readings;
}

TestWalk::TestWalk(Instance& instance, const Package& package, double next_event)
    : instance_(instance), package_(package), sides_(instance.sides()), next_event_(next_event) {}

Readings TestWalk::through(std::span<const Point> points) {
  Readings readings;
  for (const Point& point : points) leap(point, readings);
  return readings;
}

void TestWalk::leap(Point point, Readings& readings) {
  const auto add = [&](std::span<const double> more) {
    readings.insert(readings.end(), more.begin(), more.end());
  };
  point.time = std::min(point.time, next_event_);
  std::ranges::copy(instance_.held().first(package_.layout.first_input), point.values.begin());
  visit(instance_, package_, point);
  add(read_all(instance_, package_));
  add(instance_.indicators());
  const bool has_crossed = !instance_.has_sides(sides_);
  Outcome outcome = instance_.complete_step();
  had_step_event_ = had_step_event_ || outcome.wants_event;
  const bool has_new_input =
      !std::equal(instance_.held().begin(), instance_.held().end(), point.values.begin());
  if (!outcome.terminates &&
      (has_crossed || has_new_input || outcome.wants_event || point.time == next_event_)) {
    outcome = instance_.run_event(point.values);
    next_event_ = outcome.next_event;
    sides_ = instance_.sides();
    add(read_all(instance_, package_));
  }
  readings.push_back(next_event_);
  if (outcome.terminates) throw FmuError("asks to end");
}

}  // namespace twind::fmi
