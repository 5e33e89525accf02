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

/// Runs a compiled model's programs. Only `diagnose` allocates, and a context with delays but no
/// past yet.
class EquationEvaluator final : public Evaluator {
 public:
  explicit EquationEvaluator(std::shared_ptr<const CompiledModel> compiled);

  double read(const Context& context, std::size_t variable, std::span<double> gradient) override;
  void outputs(const Context& context, std::span<double> outputs,
               std::span<double> gradients) override;
  void rates(const Context& context, std::span<double> rates, std::span<double> jacobian) override;
  void effect_gradients(const Context& context, std::size_t event,
                        std::span<double> gradients) override;
  void gap_gradient(const Context& context, std::size_t comparison,
                    std::span<double> gradient) override;
  void start_states(std::span<double> values, std::span<double> gradients) override;
  bool hold_sliding(const Context& context, std::span<const double> moved,
                    std::vector<SlidingState>& held) override;
  std::optional<Failure> diagnose(const Context& context) override;

 private:
  void load(const Context& context, bool with_hour);
  void load_for_output(const Context& context, std::size_t row);
  void load_with_modes(const Context& context, bool with_hour);
  void run(const Program& program) { twind::run(program, registers_.data(), past_); }

  std::shared_ptr<const CompiledModel> compiled_;
  std::vector<double> registers_;
  const Past* past_ = nullptr;  ///< Of the context that is loaded.
  Past steady_;
};

}  // namespace twind
