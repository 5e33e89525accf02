#pragma once

#include <optional>
#include <string>

#include "ingest/payload/source.hpp"
#include "service/ahead/timetable.hpp"
#include "service/files/toml/toml_file.hpp"

namespace twind::service {

inline constexpr std::size_t kMostTimetableRows = 2'000'000;

/// Reads the CSV file of an `ahead`, by its keys `file` and `repeat`. Its values are found as the
/// source says, or if that names no `field`, under `input` or in the one column that is left.
/// A header must give no other unit than `unit`, unless the source is rescaled. Throws InputError.
Timetable read_timetable(const TomlValue& ahead, const ingest::Source& source,
                         const std::string& input, const std::string& unit);

}  // namespace twind::service
