#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/dynamics/context.hpp"
#include "sim_core/equations/compiled/compiled_model.hpp"
#include "sim_core/equations/compiled/diagnosis.hpp"

namespace twind {

/// The past of a model that has always been as it is in the leaves of `registers`, which are
/// otherwise scratch.
Past steady_past(const CompiledModel& compiled, std::span<double> registers);

/// Reads a model at one instant. A workspace: it keeps nothing that shapes a result, so one serves
/// a whole fleet on one thread. Only `diagnose` allocates, and a context with delays but
/// no past yet, which is read as if it had always been as it is.
///
/// A gradient is a dense row with an entry for each of CompiledModel::columns(), and several are
/// row-major. Pass an empty span to leave gradients out. Results may be NaN or infinite.
class Evaluator {
 public:
  explicit Evaluator(std::shared_ptr<const CompiledModel> compiled);

  /// The value of any one variable.
  double read(const Context& context, std::size_t variable, std::span<double> gradient = {});

  /// Every output, with shared subexpressions computed once.
  void outputs(const Context& context, std::span<double> outputs, std::span<double> gradients = {});

  /// Every state's rate, and the Jacobian.
  void rates(const Context& context, std::span<double> rates, std::span<double> jacobian = {});

  /// The gradients of what an event assigns, a row for each assignment, and that of the gap of one
  /// of ZeroCrossings::comparisons. Their rows have one more entry, for time.
  void effect_gradients(const Context& context, std::size_t event, std::span<double> gradients);
  void gap_gradient(const Context& context, std::size_t comparison, std::span<double> gradient);

  /// Sets the states in `values` to their starts, given the parameters there and within their
  /// bounds. `gradients` has a row for each state, which is zero in the states' own columns.
  void start_states(std::span<double> values, std::span<double> gradients = {});

  /// Explains the first value, output or rate that is not finite, if there is one.
  std::optional<Failure> diagnose(const Context& context);

 private:
  void load(const Context& context, bool with_hour);
  void load_time(const Context& context, bool with_hour);
  void load_for_output(const Context& context, std::size_t row);
  void load_with_modes(const Context& context, bool with_hour);
  void run(const Program& program) { twind::run(program, registers_.data(), {past_}); }

  std::shared_ptr<const CompiledModel> compiled_;
  std::vector<double> registers_;
  const Past* past_ = nullptr;  ///< Of the context that is loaded.
  Past steady_;
};

}  // namespace twind
