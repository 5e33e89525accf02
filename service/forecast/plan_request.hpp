#pragma once

#include "service/forecast/question.hpp"

namespace twind::service {

inline constexpr std::size_t kMostPlanValues = 1'000'000;

/// Adds a request's `plan` to a question that has its start and horizon. Throws InputError.
void read_plan(const Json& plan, const TwinSpec& spec, Question& question);

/// The sample for a number, a truth or a word. Throws InputError.
Sample read_setting(const std::string& name, const Json& value, const Blueprint& blueprint,
                    Time time);

/// The same for an object of names and values.
std::vector<Sample> read_settings(const Json& values, const Blueprint& blueprint, Time time);

}  // namespace twind::service
