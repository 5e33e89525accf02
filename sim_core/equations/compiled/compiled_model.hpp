#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <absl/time/time.h>

#include "sim_core/base/time.hpp"
#include "sim_core/dynamics/dynamics.hpp"
#include "sim_core/dynamics/solvers/sparse_lu.hpp"
#include "sim_core/equations/compiled/features.hpp"
#include "sim_core/equations/compiled/zero_crossings.hpp"
#include "sim_core/equations/graph/derivatives.hpp"
#include "sim_core/equations/graph/program.hpp"
#include "sim_core/equations/model/equation_model.hpp"

namespace twind {

/// A comparison that depends on time but on no state, such as `t > 10`, so that a solver can see
/// it coming. It flips where `gap` is zero; the others are that gap's derivatives in time.
struct TimeSwitch {
  NodeId gap, slope, curvature;
};

/// The Dynamics of equations: their derivatives, and programs to compute them. An EquationEvaluator
/// or an Integrator holds the registers to run those.
class CompiledModel final : public Dynamics {
 public:
  /// What a solver runs, in stages, so that nothing is computed more often than it can change.
  struct Stages {
    /// These are given the modes of Switches.
    struct Moving {
      Program rates;      ///< After `fixed`.
      Program linearise;  ///< After `rates`: `state_jacobian`, `time_slopes` and `switches`.
      Program features;   ///< After `fixed`: Features::all.
    };

    Program fixed;     ///< All that the others need and that depends on neither states nor time.
    Moving general;    ///< For any modes.
    Moving crossing;   ///< The same results, and sooner, where nothing slides.
    Program jacobian;  ///< After `fixed`: CompiledModel::jacobian().
    std::vector<Partial> state_jacobian;
    std::vector<Partial> time_slopes;  ///< The rates' derivatives in time.
    std::vector<TimeSwitch> switches;
    SparseLu lu;  ///< For the pattern of `state_jacobian`.

    /// The rates are linear in the states, but for a constant, and nothing else in them moves.
    bool is_affine = false;
  };

  /// What an EquationEvaluator runs. Each program needs only the leaves and the modes.
  struct Readings {
    Program starts;                  ///< With their gradients.
    Program outputs;                 ///< Without gradients.
    Program outputs_with_gradients;  ///< All of them.
    Program as_written;  ///< The rates and outputs of the EquationModel, to explain a fault.
    std::vector<Program> one_output;                     ///< With its gradient.
    std::vector<std::vector<NodeId>> one_output_values;  ///< Those of a Context that it reads.
  };

  /// As Model::compile.
  explicit CompiledModel(std::shared_ptr<const EquationModel> model,
                         std::span<const std::size_t> extra_columns = {},
                         absl::TimeZone zone = absl::UTCTimeZone());

  const EquationModel& model() const override { return *model_; }
  std::span<const std::size_t> columns() const override { return columns_; }
  const Structure& structure() const override { return structure_; }

  // equation_dynamics.cpp
  std::unique_ptr<Evaluator> make_evaluator() const override;
  std::unique_ptr<Solver> make_solver(const Stepping& stepping,
                                      OnWarning on_warning) const override;
  std::unique_ptr<BatchIntegrator> make_batch(
      const ForecastSpec& spec, std::span<const std::optional<Wrap>> wraps) const override;
  void serialise(Archive& archive, Context& context) const override;

  // branch_coverage.cpp
  std::unique_ptr<Coverage> make_coverage(std::span<const std::size_t> measured,
                                          std::span<const std::size_t> changing) const override;

  // input_delay.cpp
  bool only_delays_inputs(std::size_t parameter,
                          std::span<const std::size_t> measured) const override;

  /// The entries that can be other than zero, ordered by row and column. Rows count from the first
  /// state, or from the first output.
  std::span<const Partial> jacobian() const { return jacobian_; }
  std::span<const Partial> output_gradients() const { return output_gradients_; }
  std::span<const Partial> start_gradients() const { return start_gradients_; }

  bool rates_use_time() const { return structure_.rates_use_time; }  ///< `t` or `hour`.
  /// The same, of the rates, the events' conditions or the remembered variables.
  bool steps_use_time() const { return structure_.steps_use_time; }
  bool steps_use_hour() const { return steps_use_hour_; }
  /// Whether time alone can make one of those jump.
  bool jumps_in_time() const {
    return !stages_.switches.empty() || !zero_crossings_.delays.empty() || steps_use_hour_;
  }
  bool outputs_use_hour() const { return outputs_use_hour_; }

  /// Fills the leaves of the hour and the day, among registers that are `stride` apart.
  void load_hour(Time time, double* registers, std::size_t stride) const;

  /// Sets the leaves to a context's values, and its clocks to `ahead` of it. `hour` is slow to
  /// find, so it is left as it was unless asked for.
  void load(const Context& context, std::span<double> registers, bool with_hour,
            Duration ahead = {}) const;
  /// The same for the clocks alone.
  void load_time(const Context& context, std::span<double> registers, bool with_hour,
                 Duration ahead = {}) const;

  /// The model's graph, extended by the derivatives.
  const Graph& graph() const { return graph_; }
  const Stages& stages() const { return stages_; }
  const ZeroCrossings& zero_crossings() const { return zero_crossings_; }
  const Switches& switches() const { return switches_; }
  const Features& features() const { return features_; }
  const Readings& readings() const { return readings_; }

 private:
  void find_time_switches(std::span<const NodeId> followed);
  void find_structure();
  void compile_stages();
  void compile_readings();

  std::shared_ptr<const EquationModel> model_;
  absl::TimeZone zone_;
  Graph graph_;
  std::vector<std::size_t> columns_;
  std::vector<Partial> jacobian_, output_gradients_, start_gradients_;
  Stages stages_;
  ZeroCrossings zero_crossings_;
  Switches switches_;
  Features features_;
  Readings readings_;
  Structure structure_;
  bool steps_use_hour_ = false, outputs_use_hour_ = false;
};

}  // namespace twind
