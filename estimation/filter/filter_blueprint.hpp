#pragma once

#include <memory>

#include "estimation/filter/filter_design.hpp"

namespace twind::estimation {

/// The blueprint of extended Kalman filters of this design. Its quantities are the inputs, states,
/// outputs and learned parameters, in that order.
std::shared_ptr<const Blueprint> make_filter_blueprint(std::shared_ptr<const FilterDesign> design);

}  // namespace twind::estimation
