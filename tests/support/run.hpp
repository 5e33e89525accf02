#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/temp_folder.hpp"
#include "sim_core/base/time.hpp"

namespace twind {

/// How long a test waits for what should happen at once. Long, since only a failure uses it up.
inline constexpr Duration kPatience = std::chrono::seconds(30);

struct RunResult {
  int status = 0;  ///< The exit status, or 128 plus a signal.
  std::string out{};
  std::string err{};
};

/// Runs a program to its end with `input` as its standard input. Throws if it takes too long.
RunResult run(const std::vector<std::string>& argv, std::string_view input = {},
              Duration timeout = 4 * kPatience);

/// Asks again and again until the condition holds. False if it never did.
bool eventually(const std::function<bool()>& condition, Duration timeout = kPatience);

/// A file or folder of measured data, which is kept outside the repository, in the folder that
/// TWIND_DATA names (docs/reference/fit.md). Empty where it is absent, and the test should then
/// skip.
std::optional<std::filesystem::path> measured_data(std::string_view name);

}  // namespace twind
