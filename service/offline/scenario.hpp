#pragma once

#include <functional>
#include <optional>
#include <span>

#include "sim_core/dynamics/dynamics.hpp"

namespace twind::service {

/// The most solver steps from one row, or one sample of the feed, to the next.
inline constexpr std::int64_t kMostStepsBetweenRows = 10'000'000;

/// Values that inputs and parameters take over time. Each holds until the next.
struct Feed {
  struct Change {
    Time time{};
    std::size_t variable = 0;
    double value = 0;
  };

  std::vector<Change> changes;         ///< In order of time.
  std::vector<std::size_t> variables;  ///< Those that the log has readings of.
  Time start{};                        ///< Where `t` is 0: zero seconds, or the log's first date.
};

/// What a model is put through when it runs alone.
struct Scenario {
  std::shared_ptr<const Model> model;
  Duration until{};
  Duration every{};                          ///< Above 0.
  std::map<std::size_t, double> settings{};  ///< Starting values, by variable.
  Feed feed{};
  Method method = Method::automatic;
  Duration step{};        ///< Of euler and rk4.
  absl::TimeZone zone{};  ///< Of `hour`.
};

/// Whoever follows a simulation.
struct ScenarioObserver {
  /// Gets the time since the start and every input, state and output, all finite.
  std::function<void(Duration, std::span<const double>)> row;
  /// Gets the share that is done, also while rows are far apart.
  std::function<void(double)> progress;
  /// Gets each event as it fires, with the time since the start.
  std::function<void(Duration, const ModelEvent&)> event{};
  /// Gets a line for each table that is read out of its range.
  std::function<void(const std::string&)> warning{};
};

/// The settings, and those of `changes` that are due at the start, which it drops.
Context start_of(const Scenario& scenario, const Dynamics& dynamics,
                 std::span<const Feed::Change>& changes);

/// Runs the model alone, with a row at 0, at each multiple of `every`, and at `until`. The solver
/// lands on every row and sample, so nothing is interpolated. An event with `stop` ends it, with a
/// row at that instant. Stops at the first failure.
[[nodiscard]] std::optional<Failure> simulate(const Scenario& scenario,
                                              const ScenarioObserver& observer);

}  // namespace twind::service
