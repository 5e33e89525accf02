#pragma once

#include <list>
#include <memory>
#include <vector>

#include "sim_core/fmi/runtime/discrete_state.hpp"
#include "sim_core/fmi/runtime/fmu.hpp"

namespace twind::fmi {

/// One thread's instances of an FMU, which stand in for any number of contexts. A workspace: what
/// it gives depends only on what it is given.
///
/// An FMU with no memory has a null state. Every call may throw FmuError, and ends the use of an
/// instance that an earlier one gave.
class InstancePool {
 public:
  /// `fmu` must outlive this.
  InstancePool(const Fmu& fmu, OnLine on_line) : fmu_(fmu), on_line_(std::move(on_line)) {}

  /// An instance in `state` and at `point`. Values that only an event can change stay as the state
  /// holds them.
  Instance& bind(const DiscreteState* state, const Point& point);

  /// Moves a bound instance on to a point that differs only in what can change anytime.
  void move(Instance& instance, const Point& point) const;

  /// The state with the point's parameters that are taken only at the start. Given none, that of an
  /// instance which starts at the point.
  SharedState adapted(const SharedState& state, const Point& point);

  /// Whether the point has a value that the state can take only in an event.
  bool needs_event(const DiscreteState* state, const Point& point) const;

  struct Fired {
    SharedState state;
    std::vector<double> states;
    bool rates_jump = false, terminates = false;
  };

  /// Runs an event at the point.
  Fired fire(const SharedState& state, const Point& point, int hurried = 0);

  /// The state of the instance that was bound last, which a step has since brought to the point.
  SharedState after_step(const SharedState& state, const Point& point);

  /// Sets the point's states to where its parameters and inputs have them start.
  void find_start(Point& point);

  /// An instance that is as new, for the caller to start and try out.
  Instance& renewed();

 private:
  struct Entry : Seat {
    std::uint64_t key = 0;
  };

  // instance_pool.cpp
  bool serves(const Entry& entry, const DiscreteState* state, const Point& point) const;
  bool differs(std::span<const double> held, const Point& point, Change change) const;
  Point birth_for(const Point& point) const;
  void restore(const DiscreteState& state);
  SharedState enter(DiscreteState state);
  Instance& latest() { return *entries_.front().instance; }

  // path_replay.cpp
  Path begin_path(const Point& birth);
  Signature signature(const Point& birth, double next_event);
  void replay(const Path& path);
  Path replay_with(const Path& path, const Point& parameters);
  Point nudged_to(const Sides& sides, const Point& point, const Point& earlier);

  const Fmu& fmu_;
  OnLine on_line_;
  std::list<Entry> entries_;  ///< The latest first.
};

}  // namespace twind::fmi
