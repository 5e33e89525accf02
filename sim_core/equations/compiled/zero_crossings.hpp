#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sim_core/equations/graph/derivatives.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind {

/// What must be followed between and within steps: events, delays and the ranges of tables. Each
/// program needs only the leaves and the past.
struct ZeroCrossings {
  /// A reading of the past that shapes the future, as against one that only an output shows.
  struct Delay {
    NodeId value, when;
    NodeId pace;  ///< The derivative of `when` in time, with the states held.
    std::size_t buffer;
  };
  struct Comparison {
    NodeId truth, left, right;
  };
  /// Some values, with their gradients in the seeded columns.
  struct Gradients {
    Program program;
    std::vector<Partial> partials;
  };

  ZeroCrossings() = default;

  /// Extends `graph`, a copy of the model's. `time_seeds` are in the column after `seeds`.
  ZeroCrossings(const EquationModel& model, Graph& graph, std::span<const Seed> seeds,
                std::span<const Seed> time_seeds);

  std::vector<NodeId> remembered;  ///< For each of EquationModel::remembered().
  std::vector<NodeId> conditions;
  std::vector<Delay> delays;
  std::vector<Comparison> comparisons;       ///< All that the conditions rest on.
  std::vector<std::size_t> delayed_outputs;  ///< The variables that read the past.

  Program program;                 ///< All of the above, the range checks and the history's length.
  std::vector<Gradients> effects;  ///< For each event, with a row for each assignment.
  Gradients gaps;                  ///< A row for each comparison: left less right.
  bool uses_hour = false;

 private:
  void find_delays(const EquationModel& model, Graph& graph, std::span<const Seed> time_seeds);
};

}  // namespace twind
