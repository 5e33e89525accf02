#pragma once

/// What the name of a column, and the row of units under it, say about times.

#include <optional>
#include <string>
#include <string_view>

#include "ingest/clocks/stamp.hpp"

namespace twind::ingest {

struct TimeHeader {
  /// The name is nothing but words for time, as "Date Time, GMT+01:00", "t_ms" and "_time" are.
  bool names_time = false;
  bool mentions_time = false;  ///< One of its words is for time, as in "Start time".

  std::optional<StampUnit> unit{};
  std::string unknown_unit{};  ///< Such as "ticks" or "0.1 s".

  std::optional<absl::TimeZone> zone{};
  std::string vague_zone{};  ///< Such as "est" or "local", which only the user can pin down.

  DateOrder order = DateOrder::unknown;  ///< From a pattern such as "dd/mm/yyyy".
};

TimeHeader read_time_header(std::string_view name, std::string_view unit_row);

/// Whether a TimeHeader's `vague_zone` may stand for the zone that the user has stated.
bool may_mean(std::string_view vague_zone, const absl::TimeZone& zone);

/// What a column of dates has in common with its column of times: "from" for "From (date)".
std::string stem_of(std::string_view name);

}  // namespace twind::ingest
