#pragma once

#include <span>
#include <string>

#include "tools/cli/command_line.hpp"

// How commands and flags are described, in the help and in the manual page alike.

namespace twind::tools {

/// "--until" for "--until D".
std::string name_of(const Flag& flag);
bool is_positional(const Flag& flag);
bool takes_many(const Flag& flag);

/// Its help text, with its default and its variable.
std::string help_of(const Flag& flag);

/// "twind simulate MODEL --until D [FLAGS]"
std::string usage_of(const Command& command);

/// twind(1) in roff. Every command takes the `common` flags.
std::string manual_page(std::span<const Command> commands, std::span<const Flag> common,
                        std::string_view version);

}  // namespace twind::tools
