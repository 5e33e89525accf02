#pragma once

#include "service/forecast/question.hpp"

namespace twind::service {

/// Warns of each machine of a line that is down, or that the plan fails, and that nothing will
/// start again: its model has no `repair`, and the plan does not end the failure.
void warn_of_lasting_failures(Question& question, const Blueprint& blueprint, const State& state);

}  // namespace twind::service
