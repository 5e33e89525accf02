#pragma once

#include "tools/demo/experiment.hpp"

namespace twind::tools::demo {

/// How the twin did. Errors are against the true speed, as RMS in rad/s, from `scored_from` on.
struct Findings {
  Duration length{};
  Duration scored_from{};  ///< The first third is left for the twin to settle.
  double sensor_error = 0;
  double twin_error = 0;
  double first_friction = 0;
  double friction = 0;
  double friction_sd = 0;
};

/// Runs the twin over the experiment's recording, as `twind estimate` does, and writes the plot.
/// That gives it the live twin's state at every reading, where the broker saw one a second.
Findings draw_picture(const Experiment& experiment);

}  // namespace twind::tools::demo
