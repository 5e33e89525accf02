#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace twind::ingest {

/// In lower case: "time" and "ms" for "TimeMs", "time_ms" and "Time (ms)".
std::vector<std::string> words_in(std::string_view name);

/// What the last brackets hold: "ms" for "Time (ms)" and "t [ms]". Empty if there are none.
std::string_view bracketed_in(std::string_view name);

/// Whether the word is one of a list that has a space before and after each.
bool is_among(std::string_view word, std::string_view list);

/// Whether any of words_in(name) is.
bool has_word(std::string_view name, std::string_view list);

}  // namespace twind::ingest
