#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

#include "sim_core/base/time.hpp"

namespace twind::tools {

inline constexpr Duration kShortestDemo = std::chrono::milliseconds(100);
inline constexpr Duration kLongestDemo = std::chrono::hours(1);

/// The flags of `twind demo` (docs/reference/commands.md).
struct DemoOptions {
  std::string name = "motor";
  std::string http{};                ///< Empty: port 8080 on loopback, or else a free one.
  std::string broker{};              ///< Empty: a private one.
  std::optional<Duration> length{};  ///< Empty: until stopped.
  std::uint64_t seed = 1;
  std::string folder = "twind-demo";
};

/// Runs a demo to its end, or until `stop` is set. Of the motor, it then plots what there is.
/// Throws InputError for a bad flag, and std::runtime_error if one of its parts fails.
void run_demo(const DemoOptions& options, const std::atomic<bool>& stop);

}  // namespace twind::tools
