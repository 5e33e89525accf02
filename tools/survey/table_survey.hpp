#pragma once

#include <cstddef>

#include "ingest/logs/input_file.hpp"
#include "tools/survey/survey.hpp"

namespace twind::survey {

inline constexpr std::size_t kMostSurveyedCells = 2'000'000;

/// Of a CSV log's first rows, wide or long. What the reader refuses under the header becomes the
/// survey's `question`. Throws InputError if the file is no table.
Survey survey_table(ingest::InputFile file);

}  // namespace twind::survey
