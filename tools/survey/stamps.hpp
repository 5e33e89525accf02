#pragma once

/// Which field of a message is its stamp, and what clock that is from.

#include <string>

#include "tools/survey/records.hpp"
#include "tools/survey/survey.hpp"

namespace twind::survey {

/// Whether a leaf holds a time, by its name and its text.
bool holds_time(const Leaf& leaf);

/// The field that best says when this reading was taken. Empty if there is none.
std::string stamp_field_for(const Record& record, const Leaf& reading);

/// Sets the signal's timing and pace, by comparing its stamps with the times at which they came.
void judge_stamps(Signal& signal);

}  // namespace twind::survey
