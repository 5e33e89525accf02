#pragma once

#include <functional>

#include "estimation/identify/open_loop.hpp"

namespace twind::estimation {

/// The open-loop errors of the fused sensors, as a problem of least squares. `share` is how much
/// of each log's training part counts, from its start. The arguments must outlive the result.
FitProblem problem_of_logs(const FitTask& task, const OpenLoop& model, double share,
                           const std::function<void()>& on_work);

}  // namespace twind::estimation
