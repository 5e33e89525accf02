#pragma once

#include <vector>

#include "estimation/filter/covariance.hpp"
#include "estimation/filter/filter_design.hpp"
#include "sim_core/dynamics/context.hpp"

namespace twind::estimation {

/// Estimate projection onto the switching surfaces that a model slides along. Each reading's noise,
/// or a forecast's, would knock a parked shaft loose, and friction would stop it again at once. A
/// workspace.
class SurfaceProjection {
 public:
  /// `design` must outlive this.
  explicit SurfaceProjection(const FilterDesign& design);

  /// Puts `corrected`, a value for each column, back on the surfaces of `before`, unless it is
  /// clearly off them, or the drift is too strong for the switch to hold. Tells whether it did.
  bool project(const Context& before, const Covariance& covariance, std::vector<double>& corrected);

 private:
  const FilterDesign& design_;
  const Switches& switches_;
  std::vector<double> registers_;
};

}  // namespace twind::estimation
