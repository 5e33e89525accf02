#pragma once

/// The sensitivity equations of the Kalman filter: how a belief would differ, had the errors that
/// it learns been a little larger all along.

#include <array>
#include <span>
#include <vector>

#include "estimation/filter/filter_design.hpp"
#include "estimation/filter/innovation.hpp"
#include "estimation/kalman/transition.hpp"

namespace twind::estimation {

/// For each slot of ErrorSources, the derivatives of an innovation and of its variance.
struct InnovationSlopes {
  std::array<double, ErrorSources::kMostSlots> value{}, variance{};
};

/// Carries the belief's slopes across the stretch that `transition` has computed for `jacobian`.
///
/// Each source's share of the process noise is only approximate. That can slow learning, but not
/// bias it: whatever the slopes, the score of sound innovations averages 0.
void propagate_slopes(const FilterDesign& design, Transition& transition,
                      std::span<const double> jacobian, double seconds, Belief& belief);

/// Takes them through the measurement update of this innovation.
void update_slopes(const FilterDesign& design, const Innovation& innovation, Belief& belief,
                   InnovationSlopes& slopes, std::vector<double>& scratch);

}  // namespace twind::estimation
