#pragma once

#include "service/forecast/question.hpp"

namespace twind::service {

inline constexpr std::size_t kMostDecisions = 400;
inline constexpr std::size_t kMostListedValues = 1'000;
inline constexpr std::size_t kMostRequirements = 32;

/// Adds the keys that only an `advise` request has to a question that has all the others. Throws
/// InputError.
void read_advice(const Json& request, const TwinSpec& spec, Question& question);

}  // namespace twind::service
