#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "sim_core/time.hpp"

namespace twind {

inline constexpr Duration kShortestDemo = std::chrono::milliseconds(100);
inline constexpr Duration kLongestDemo = std::chrono::hours(1);

/// The flags of `twind demo` (docs/commands.md).
struct DemoOptions {
  std::string broker{};  ///< Empty: a private one.
  Duration length = std::chrono::seconds(30);
  std::uint64_t seed = 1;
  std::string folder = "twind-demo";
};

/// Runs the friction experiment to its end, or until `stop` is set, and plots what there is of it.
/// Throws InputError for a bad flag, and std::runtime_error if one of its parts fails.
void run_demo(const DemoOptions& options, const std::atomic<bool>& stop);

}  // namespace twind
