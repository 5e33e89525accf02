#pragma once

#include "service/ahead/bulletins.hpp"
#include "service/forecast/question.hpp"

namespace twind::service {

/// Gives a question the futures of a twin's inputs, and what its reply is to say of them. The state
/// has landed on the question's start.
void look_ahead(Question& question, const TwinSpec& spec, const State& state,
                const Bulletins& bulletins);

}  // namespace twind::service
