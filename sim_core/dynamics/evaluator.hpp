#pragma once

#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/failure.hpp"

namespace twind {

/// Where a switch that a model slides along holds one of its states.
struct SlidingState {
  std::size_t state = 0;
  double value = 0;
  double pull = 0;         ///< About how fast the switch's weaker side would bring it back.
  bool is_in_gap = false;  ///< As against one that only counts the cost, such as the energy used.
};

/// Reads and linearises a model at one instant. A workspace: it keeps nothing that shapes a result,
/// so one serves a whole fleet on one thread. A context with delays but no past yet is read as if
/// it had always been as it is.
///
/// A gradient is a dense row with an entry for each of Dynamics::columns(), and several are
/// row-major. Pass an empty span to leave gradients out. Results may be NaN or infinite.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// The value of any one variable.
  virtual double read(const Context& context, std::size_t variable, std::span<double> gradient) = 0;

  virtual void outputs(const Context& context, std::span<double> outputs,
                       std::span<double> gradients) = 0;

  /// Every state's rate, and the Jacobian.
  virtual void rates(const Context& context, std::span<double> rates,
                     std::span<double> jacobian) = 0;

  /// The gradients of what an event assigns, a row for each of ModelEvent::assigned, and that of
  /// the function whose zero is Context::crossing. Their rows have one more entry, for time.
  virtual void effect_gradients(const Context& context, std::size_t event,
                                std::span<double> gradients) = 0;
  virtual void gap_gradient(const Context& context, std::size_t crossing,
                            std::span<double> gradient) = 0;

  /// Sets the states in `values` to their starts, given the parameters there and within their
  /// bounds. `gradients` has a row for each state, which is zero in the states' own columns.
  virtual void start_states(std::span<double> values, std::span<double> gradients) = 0;

  /// Where the switches that `context` slides along would hold the states, if its columns had the
  /// values in `moved`. False if it slides along none.
  virtual bool hold_sliding(const Context& context, std::span<const double> moved,
                            std::vector<SlidingState>& held) = 0;

  /// Explains the first value, output or rate that is not finite, if there is one.
  virtual std::optional<Failure> diagnose(const Context& context) = 0;
};

}  // namespace twind
