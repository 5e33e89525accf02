#pragma once

#include <optional>
#include <string>

#include "service/offline/scenario.hpp"

namespace twind::service {

/// One line that says so if the scenario's fixed step invents oscillation or instability anywhere
/// along the true trajectory, with the largest safe step. Empty for the default solver.
std::optional<std::string> step_warning(const Scenario& scenario);

}  // namespace twind::service
