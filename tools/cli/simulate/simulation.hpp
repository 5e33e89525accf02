#pragma once

#include <functional>
#include <optional>
#include <span>

#include "sim_core/equations/compiled/diagnosis.hpp"
#include "tools/cli/simulate/scenario.hpp"

namespace twind::tools {

/// The most solver steps from one row, or one sample of the feed, to the next.
inline constexpr std::int64_t kMostStepsBetweenRows = 10'000'000;

/// Whoever follows a simulation.
struct Audience {
  /// Gets the time since the start and every input, state and output, all finite.
  std::function<void(Duration, std::span<const double>)> row;
  /// Gets the share that is done, also while rows are far apart.
  std::function<void(double)> progress;
  /// Gets each event as it fires, with the time since the start.
  std::function<void(Duration, const ModelEvent&)> event{};
  /// Gets a line for each table that is read out of its range.
  std::function<void(const std::string&)> warning{};
};

/// Runs the model alone, with a row at 0, at each multiple of `every`, and at `until`. The solver
/// lands on every row and sample, so nothing is interpolated. An event with `stop` ends it, with a
/// row at that instant. Stops at the first failure.
[[nodiscard]] std::optional<Failure> simulate(const Scenario& scenario, const Audience& audience);

}  // namespace twind::tools
