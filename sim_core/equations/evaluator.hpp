#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim_core/equations/compiled_model.hpp"
#include "sim_core/equations/diagnosis.hpp"
#include "sim_core/equations/motion.hpp"

namespace twind {

/// Reads a model at one instant. A workspace: it keeps nothing that shapes a result, so one serves
/// a whole fleet on one thread. Only `diagnose` allocates.
///
/// A gradient is a dense row with an entry for each of CompiledModel::columns(), and several are
/// row-major. Pass an empty span to leave gradients out. Results may be NaN or infinite.
class Evaluator {
 public:
  explicit Evaluator(std::shared_ptr<const CompiledModel> compiled);

  /// The value of any one variable.
  double read(const Motion& motion, std::size_t variable, std::span<double> gradient = {});

  /// Every output, with shared subexpressions computed once.
  void outputs(const Motion& motion, std::span<double> outputs, std::span<double> gradients = {});

  /// Every state's rate, and the Jacobian.
  void rates(const Motion& motion, std::span<double> rates, std::span<double> jacobian = {});

  /// Sets the states in `values` to their starts, given the parameters there and within their
  /// bounds. `gradients` has a row for each state, which is zero in the states' own columns.
  void start_states(std::span<double> values, std::span<double> gradients = {});

  /// Explains the first value, output or rate that is not finite, if there is one.
  std::optional<Failure> diagnose(const Motion& motion);

 private:
  void load(const Motion& motion, bool with_hour);

  std::shared_ptr<const CompiledModel> compiled_;
  std::vector<double> registers_;
};

}  // namespace twind
