#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "estimation/identify/least_squares.hpp"

namespace twind::estimation {

/// The residuals of one log at a point, or nothing if the model fails. Called on several threads.
using RunLog = std::function<std::optional<Numbers>(const Numbers& point, std::size_t log)>;

/// A FitProblem::residuals that puts those of several logs end to end, and works on up to 8 cores.
/// `owners` has, for each value, the only log that it bears on, if there is one: the others are
/// then not run again. `on_work` is called often, on the caller's thread, and must outlive it.
std::function<std::vector<Numbers>(std::span<const Numbers>)> residuals_by_log(
    std::size_t logs, std::vector<std::optional<std::size_t>> owners, RunLog run,
    const std::function<void()>& on_work);

}  // namespace twind::estimation
