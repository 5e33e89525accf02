#pragma once

#include "estimation/identify/fit.hpp"

namespace twind::estimation {

/// Adds to its `warnings` what the logs could not settle, and where the model fails them.
void add_warnings(const FitTask& task, Fit& fit);

}  // namespace twind::estimation
