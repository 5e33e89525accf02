#pragma once

#include "estimation/identify/fit.hpp"
#include "service/plot/figure.hpp"

namespace twind::service {

/// Each sensor with the fitted model and its residuals, then the inputs. Logs lie end to end.
/// `plain_seconds` says that the first log's times are no dates.
plot::Figure fit_chart(const estimation::FitTask& task, const estimation::Fit& fit,
                       bool plain_seconds);

}  // namespace twind::service
