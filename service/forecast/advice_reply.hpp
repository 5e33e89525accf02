#pragma once

#include "service/forecast/forecast.hpp"

namespace twind::service {

/// The forecast of the plan that a search has found, with the reply to its `advise` request.
Forecast sum_up_advice(const estimation::Advice& advice, Question question,
                       const Blueprint& blueprint, const std::atomic<bool>& cancelled);

}  // namespace twind::service
