#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim_core/base/time.hpp"
#include "sim_core/line/layout.hpp"

namespace twind::tools {

struct LineRun {
  std::string name;  ///< Of the model, as the user gave it.
  Duration until{}, every{};
  std::uint64_t seed = 0;
  std::vector<std::string> settings{};    ///< Each NAME=VALUE.
  std::optional<std::string> messages{};  ///< Where to write the machines' status messages.
  std::optional<std::string> plot{};
};

/// Runs a line alone, with random failures: CSV on stdout, and a summary on stderr.
void simulate_line(const line::Layout& layout, const LineRun& run);

}  // namespace twind::tools
