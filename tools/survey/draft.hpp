#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/survey/choice.hpp"
#include "tools/survey/survey.hpp"

namespace twind::survey {

inline constexpr std::size_t kMostListedSignals = 100;  ///< In comments.

/// The text of a twin file, with comments on what was found and what was not. The survey must have
/// a signal.
std::string draft_twin(const Survey& survey, const Choice& choice);

/// What the user should check in that file, a line each.
std::vector<std::string> doubts_about(const Survey& survey, const Choice& choice);

}  // namespace twind::survey
