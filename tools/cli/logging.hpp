#pragma once

#include <span>
#include <string>
#include <string_view>

// All that twind says on standard error. The daemon logs through spdlog, with the time on each
// line; the other commands speak to a person at a terminal, through the functions below. Both obey
// one level, and both become JSON lines on request.

namespace twind::tools {

/// Sends spdlog's lines to standard error as text, at the level of SPDLOG_LEVEL if that is set.
void start_logging();

/// "text" or "json". Throws InputError.
void set_log_format(std::string_view format);

/// "debug", "info", "warning" or "error". Throws InputError.
void set_log_level(std::string_view level);

/// As set_log_level(), unless the user has chosen a level.
void prefer_log_level(std::string_view level);

/// One or more lines of news, as they are.
void tell(std::string_view text);
void tell_warning(std::string_view text);
void tell_remarks(std::span<const std::string> notes, std::span<const std::string> warnings);

/// Why the program ends. No level hides it.
void tell_failure(std::string_view text);

}  // namespace twind::tools
