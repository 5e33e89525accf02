#pragma once

#include "estimation/identify/calibration.hpp"
#include "service/plot/figure.hpp"

namespace twind {

/// Each sensor with the fitted model and its residuals, then the inputs. Logs lie end to end.
/// `plain_seconds` says that the first log's times are no dates.
plot::Figure fit_chart(const FitTask& task, const Calibration& fit, bool plain_seconds);

}  // namespace twind
