#pragma once

#include <vector>

#include "tools/cli/command_line.hpp"

namespace twind::tools {

// Each is defined in the file of its name, and described in docs/reference/commands.md.
Command demo_command();
Command init_command();
Command run_command();
Command reshard_command();
Command record_command();
Command replay_command();
Command estimate_command();
Command forecast_command();
Command advise_command();  ///< With `forecast`.
Command fit_command();
Command backtest_command();
Command simulate_command();
Command check_command();
Command models_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {
      demo_command(),   init_command(),     run_command(),      record_command(),
      replay_command(), estimate_command(), forecast_command(), advise_command(),
      fit_command(),    backtest_command(), simulate_command(), check_command(),
      models_command(), reshard_command(),
  };
}

}  // namespace twind::tools
