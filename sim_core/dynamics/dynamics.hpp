#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/batch_integrator.hpp"
#include "sim_core/dynamics/coverage.hpp"
#include "sim_core/dynamics/evaluator.hpp"
#include "sim_core/dynamics/method.hpp"
#include "sim_core/dynamics/model.hpp"
#include "sim_core/dynamics/solver.hpp"
#include "sim_core/dynamics/sparsity.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind {

class Archive;

/// A Model that is ready to run: all that the filter, forecasts, `fit` and `check` know of how it
/// moves. Immutable, owned by a shared_ptr, and shared by a whole fleet. What changes is in a
/// Context, and each thread makes its own workspaces.
///
/// Derivatives are taken in *columns*: the states in order, then those given to Model::compile.
class Dynamics : public std::enable_shared_from_this<Dynamics> {
 public:
  /// What is known of the model without running it. Each row is a state.
  struct Structure {
    Sparsity jacobian;        ///< Of the rates, in the columns.
    Sparsity state_jacobian;  ///< The same, in the states alone.
    Sparsity jumps;           ///< Of the starts, and of what events assign. In no order.
    bool rates_use_time = false;
    bool steps_use_time = false;  ///< The rates, the events' conditions or a delayed variable do.
    bool can_slide = false;       ///< See Evaluator::hold_sliding.
  };

  virtual ~Dynamics() = default;

  virtual const Model& model() const = 0;

  /// The variable of each column.
  virtual std::span<const std::size_t> columns() const = 0;

  virtual const Structure& structure() const = 0;

  virtual std::unique_ptr<Evaluator> make_evaluator() const = 0;
  virtual std::unique_ptr<Solver> make_solver(const Stepping& stepping,
                                              OnWarning on_warning) const = 0;

  /// For the spec's watches, requirements and objective. They see each variable as its entry in
  /// `wraps` shows it. Throws InputError for one that cannot be read.
  virtual std::unique_ptr<BatchIntegrator> make_batch(
      const ForecastSpec& spec, std::span<const std::optional<Wrap>> wraps) const = 0;

  /// Of what bears on the `measured` variables, in a run in which those in `changing` may change.
  virtual std::unique_ptr<Coverage> make_coverage(std::span<const std::size_t> measured,
                                                  std::span<const std::size_t> changing) const = 0;

  /// Whether all that a parameter does, to the states and the `measured` variables, is to delay
  /// something that moves only in steps. Then every derivative in it is zero.
  virtual bool only_delays_inputs(std::size_t parameter,
                                  std::span<const std::size_t> measured) const = 0;

  /// Saves all of a context but its values, or takes over what still applies of a saved one. The
  /// values must be in place.
  virtual void serialise(Archive& archive, Context& context) const = 0;

  /// The model's start at `time`, given these values of parameters, inputs and states. A state's
  /// start may depend on parameters, and gives way to a value of its own.
  Context start(const std::map<std::size_t, double>& given, Time time = {}) const;
};

}  // namespace twind
