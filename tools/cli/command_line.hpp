#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind::tools {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitBadInput = 2;  ///< Bad arguments or files.

/// One flag or positional argument, and the field that receives it. What the field holds
/// beforehand is its default, which the help shows.
struct Flag {
  /// A bool is a switch with no value. A vector takes a flag that is repeated, or all the
  /// positional arguments that are left. Numbers are finite, and durations not negative.
  using Field =
      std::variant<std::string*, std::optional<std::string>*, std::vector<std::string>*, bool*,
                   int*, std::uint64_t*, double*, Duration*, std::optional<Duration>*>;

  /// "--until D" for a flag and what the help calls its value, "--json" for a switch, and "MODEL"
  /// for a positional argument.
  std::string usage;
  Field field;
  std::string help;
  bool required = false;
  std::string variable{};  ///< An environment variable that stands in when the flag is absent.
};

/// A subcommand. `run` owns the fields that the flags point to, and returns the exit status.
struct Command {
  std::string name;
  std::string summary;
  std::string example;  ///< Whole command lines, one a line.
  std::vector<Flag> flags;
  std::function<int()> run;
};

/// Fills in the flags of the command that the arguments name, and runs it; or prints the help or
/// the version. Throws InputError for a wrong command, flag or value.
int run_command_line(std::span<const Command> commands, int argc, const char* const* argv);

}  // namespace twind::tools
