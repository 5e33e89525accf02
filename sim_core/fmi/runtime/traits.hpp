#pragma once

#include <optional>
#include <vector>

#include "sim_core/fmi/runtime/test_walk.hpp"

namespace twind::fmi {

/// What an FMU is found to do when it is tried. Its description may be silent on these things, or
/// wrong.
struct Traits {
  Point start;                ///< With its start values, once it is initialised.
  std::vector<double> shown;  ///< Layout::shown there.
  std::vector<Point> points;  ///< Scattered ever further from there, in order of time.
  Readings baseline;          ///< Of a TestWalk through them.

  bool has_memory = false;    ///< Its future rests on more than a Point: it has discrete state.
  bool leaves_trace = false;  ///< So much that every step may change it, as with a delay.
  bool saves = false;         ///< It has memory, and can save and restore it.
  bool repeats = true;        ///< The same point gives the same bits, whatever came before.

  struct State {
    bool starts_from_a_number = false;
    bool has_own_rate = true;            ///< Its rate is not just another state.
    std::optional<std::size_t> alias{};  ///< For a made-up name: the output that it really is.
  };
  std::vector<State> states;

  /// For each rate, and then each of Layout::shown, the inputs and states that it rests on.
  std::vector<std::vector<std::size_t>> causes;

  bool rates_use_time = false;
  std::vector<std::size_t> time_driven;  ///< Continuous scalars that move with time alone.

  double noise() const { return repeats ? 0 : kSolverNoise; }
};

/// The last test point is about `spread` times the start's size away from it. Throws FmuError if
/// the FMU cannot be started.
Traits find_traits(const Package& package, double spread);

}  // namespace twind::fmi
