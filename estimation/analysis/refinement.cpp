#include "estimation/analysis/refinement.hpp"

#include <algorithm>
#include <cmath>

namespace twind::estimation {
namespace {

constexpr std::int64_t kComparisons = 200;  // or up to twice as many, at a fixed step

/// The states at even intervals.
struct Rows {
  std::vector<std::vector<double>> states;
  std::optional<std::string> failure;
};

Rows tabulate(TrialRun&& trial, Duration every, std::int64_t count) {
  Rows rows;
  const Time start = trial.context().time;
  for (std::int64_t row = 0; row <= count && trial.advance(start + row * every); ++row) {
    rows.states.emplace_back(trial.states().begin(), trial.states().end());
  }
  if (trial.halt().failure) rows.failure = trial.halt().failure->message;
  return rows;
}

/// A switch, which holds only whole numbers, would be wholly wrong for flipping a moment late.
bool is_switch(const Rows& rows, std::size_t state) {
  return std::ranges::all_of(rows.states, [state](const std::vector<double>& row) {
    return row[state] == std::round(row[state]);
  });
}

RunError compare(const Model& model, const Rows& rows, const Rows& exact) {
  RunError worst{.variable = model.first_state()};
  const std::size_t count = std::min(rows.states.size(), exact.states.size());
  for (std::size_t i = 0; count > 0 && i < model.state_count(); ++i) {
    if (is_switch(exact, i) && is_switch(rows, i)) continue;
    double low = exact.states[0][i], high = low, error = 0;
    for (std::size_t row = 0; row < count; ++row) {
      low = std::min(low, exact.states[row][i]);
      high = std::max(high, exact.states[row][i]);
      error = std::max(error, std::abs(rows.states[row][i] - exact.states[row][i]));
    }
    const double range = std::max(high - low, 1e-6 * std::abs(high));
    if (range > 0 && error / range > worst.relative) {
      worst = {model.first_state() + i, error, error / range};
    }
  }
  worst.failure = rows.failure;
  return worst;
}

}  // namespace

Refinement refine(const Dynamics& dynamics, const Context& start, const Stepping& stepping,
                  Duration horizon) {
  const Model& model = dynamics.model();
  const bool fixed = stepping.method != Method::automatic;
  Duration every = std::max(horizon / kComparisons, Duration(1));
  if (fixed) {
    const std::int64_t steps = std::min(horizon / stepping.step, most_steps(model) / 3);
    every = stepping.step * std::max<std::int64_t>(steps / kComparisons, 1);
    horizon = std::max(steps * stepping.step, every);
  }
  const std::int64_t count = horizon / every;
  const Rows exact = tabulate({dynamics, start, {.tolerance = kReferenceTolerance}}, every, count);
  const std::int64_t reached = std::max<std::int64_t>(std::ssize(exact.states) - 1, 0);
  const auto error_of = [&](const Stepping& tried) {
    return compare(model, tabulate({dynamics, start, tried}, every, reached), exact);
  };
  Refinement refinement{reached * every, error_of(stepping)};
  if (fixed) refinement.halved = error_of({stepping.method, (stepping.step + Duration(1)) / 2});
  return refinement;
}

}  // namespace twind::estimation
