#pragma once

#include "service/forecast/question.hpp"

namespace twind::service {

/// For each input that is not simply held, what it is expected to be at each of the reply's times.
/// That is null from when a plan sets it.
Json input_courses(const ForecastSpec& forecast_spec, Time start, const Blueprint& blueprint);

}  // namespace twind::service
