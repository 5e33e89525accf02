#pragma once

#include <vector>

#include "tools/command_line.hpp"

namespace twind {

// Each is defined in the file of its name, and described in docs/commands.md.
Command replay_command();
Command models_command();

/// In the order of the help.
inline std::vector<Command> all_commands() {
  return {
      replay_command(),
      models_command(),
  };
}

}  // namespace twind
