// The part of InstancePool that brings back a discrete state by running its events again.

#include <algorithm>

#include "sim_core/fmi/runtime/instance_pool.hpp"

namespace twind::fmi {
namespace {

constexpr double kLeastNudge = 1e-9, kNudgeGrowth = 2;
constexpr int kNudges = 45;

constexpr const char* kModeIsLost =
    "cannot be brought back into its mode with other values of its fixed parameters";

}  // namespace

/// Of the latest instance, which has just had an event. Moves it.
Signature InstancePool::signature(const Point& birth, double next_event) {
  const Layout& layout = fmu_.package.layout;
  Instance& instance = latest();
  Signature found{instance.sides(), next_event, std::vector<double>(layout.discrete.size())};
  instance.get(layout.discrete, found.discrete);
  // At the start itself, zeros could hide what a mode does.
  Point fixed = fmu_.traits.points.empty() ? birth : fmu_.traits.points.front();
  fixed.time = birth.time;
  std::copy_n(birth.values.begin(), layout.first_input, fixed.values.begin());
  move(instance, fixed);
  found.response.resize(layout.outputs.size() + layout.state_count());
  instance.get(layout.outputs, found.response);
  instance.get_derivatives(std::span(found.response).last(layout.state_count()));
  for (const double indicator : instance.indicators()) found.response.push_back(indicator);
  return found;
}

Path InstancePool::begin_path(const Point& birth) {
  const double next_event = renewed().start(birth).next_event;
  Path path;
  const Sides sides = latest().sides();
  extend(path, {birth, sides, signature(birth, next_event)});
  return path;
}

void InstancePool::replay(const Path& path) {
  Instance& instance = renewed();
  std::vector<double> rates(fmu_.package.layout.state_count());
  double next_event = instance.start(path.front()->point).next_event;
  for (const auto& waypoint : std::span(path).subspan(1)) {
    move(instance, waypoint->point);
    next_event = instance.arrive_at_event(waypoint->point.values, rates).next_event;
  }
  if (signature(path.front()->point, next_event).matches(path.back()->after)) return;
  throw FmuError(
      "has hidden discrete state, which its events do not bring back; export it with "
      "canSerializeFMUstate");
}

/// An event lies right on its threshold, which another parameter may have moved. This looks for a
/// point near it with these sides: along the rates, or further the way that it came.
Point InstancePool::nudged_to(const Sides& sides, const Point& point, const Point& earlier) {
  const Layout& layout = fmu_.package.layout;
  move(latest(), point);
  if (latest().has_sides(sides)) return point;
  Point rates{1, std::vector<double>(point.values.size())}, chord = rates;
  latest().get_derivatives(std::span(rates.values).subspan(layout.first_state));
  chord.time = 0;
  for (std::size_t value = layout.first_input; value < point.values.size(); ++value) {
    if (value >= layout.first_state || fmu_.change(value) == Change::anytime)
      chord.values[value] = point.values[value] - earlier.values[value];
  }
  double size = kLeastNudge;
  for (int nudge = 0; nudge < kNudges; ++nudge, size *= kNudgeGrowth) {
    for (const auto& [direction, by] : {std::pair{&rates, size}, {&rates, -size}, {&chord, size}}) {
      Point near{point.time + std::max(by, 0.0) * direction->time, point.values};
      for (std::size_t i = 0; i < near.values.size(); ++i)
        near.values[i] += by * direction->values[i];
      move(latest(), near);
      if (latest().has_sides(sides)) return near;
    }
  }
  throw FmuError(kModeIsLost);
}

Path InstancePool::replay_with(const Path& path, const Point& parameters) {
  const Layout& layout = fmu_.package.layout;
  const auto point_of = [&](const Waypoint& waypoint) {
    Point point = waypoint.point;
    for (std::size_t value = 0; value < layout.first_input; ++value) {
      if (point.values[value] != parameters.values[value] && fmu_.change(value) != Change::anytime)
        point.values[value] = parameters.values[value];
    }
    return point;
  };
  Point point = point_of(*path.front());
  Path again = begin_path(point);
  std::vector<double> rates(layout.state_count());
  if (again.back()->after.sides != path.front()->after.sides)
    again = begin_path(point = nudged_to(path.front()->after.sides, point, parameters));
  for (std::size_t i = 1; i < path.size(); ++i) {
    const bool is_timed = path[i]->point.time == path[i - 1]->after.next_event;
    const double next_event = again.back()->after.next_event;
    Point wanted = point_of(*path[i]);
    wanted.time =
        is_timed && std::isfinite(next_event) ? next_event : std::max(wanted.time, point.time);
    point = nudged_to(path[i]->before, wanted, point);
    const Outcome outcome = latest().arrive_at_event(point.values, rates);
    extend(again, {point, path[i]->before, signature(again.front()->point, outcome.next_event)});
  }
  for (std::size_t i = 0; i < layout.discrete.size(); ++i) {
    if (fmu_.package.description.scalars[layout.discrete[i]].is_real() ||
        again.back()->after.discrete[i] == path.back()->after.discrete[i]) {
      continue;
    }
    throw FmuError(kModeIsLost);
  }
  return again;
}

}  // namespace twind::fmi
