#pragma once

#include <span>
#include <vector>

#include "sim_core/base/random.hpp"
#include "sim_core/fmi/package/instance.hpp"

namespace twind::fmi {

/// All that can be read of an instance at one or more points.
using Readings = std::vector<double>;

/// Whether they agree to within this share of their size. NaN agrees with NaN.
bool agree(std::span<const double> a, std::span<const double> b, double share = 0);

/// What an FMU's own iterative solvers may leave open.
inline constexpr double kSolverNoise = 1e-6;

/// `from`, with its states and inputs scattered within their bounds by about `spread` times their
/// size.
Point scattered(const Package& package, Point from, double spread, Random& random);

/// Brings an instance to a point's time, states and continuous inputs, with no event.
void visit(Instance& instance, const Package& package, const Point& point);

/// The derivatives, and then Layout::computed.
Readings read_all(Instance& instance, const Package& package);

/// Takes an instance from point to point as a solver would, events and all, but in leaps. It keeps
/// its parameters, and passes at most one time event for each point.
class TestWalk {
 public:
  TestWalk(Instance& instance, const Package& package, double next_event);

  /// Throws FmuError, also if the FMU asks to end.
  Readings through(std::span<const Point> points);

  double next_event() const { return next_event_; }
  bool had_step_event() const { return had_step_event_; }

 private:
  void leap(Point point, Readings& readings);

  Instance& instance_;
  const Package& package_;
  Sides sides_;
  double next_event_;
  bool had_step_event_ = false;
};

}  // namespace twind::fmi
