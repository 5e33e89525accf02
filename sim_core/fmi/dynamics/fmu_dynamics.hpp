#pragma once

#include <memory>
#include <vector>

#include "sim_core/equations/compiled/compiled_model.hpp"
#include "sim_core/fmi/dynamics/fmu_model.hpp"

namespace twind::fmi {

/// What an FMU puts behind the Dynamics interface. All derivatives are finite differences: an
/// FMU's own directional ones may be wrong, and do not cover parameters.
class FmuDynamics final : public Dynamics {
 public:
  /// As Model::compile.
  FmuDynamics(std::shared_ptr<const FmuModel> model, std::span<const std::size_t> extra_columns,
              absl::TimeZone zone);

  const FmuModel& model() const override { return *model_; }
  std::span<const std::size_t> columns() const override { return columns_; }
  const Structure& structure() const override { return structure_; }
  std::unique_ptr<Evaluator> make_evaluator() const override;
  std::unique_ptr<Solver> make_solver(const Stepping& stepping,
                                      OnWarning on_warning) const override;
  std::unique_ptr<BatchIntegrator> make_batch(
      const ForecastSpec& spec, std::span<const std::optional<Wrap>> wraps) const override;
  std::unique_ptr<Coverage> make_coverage(std::span<const std::size_t> measured,
                                          std::span<const std::size_t> changing) const override;
  bool only_delays_inputs(std::size_t /*parameter*/,
                          std::span<const std::size_t> /*measured*/) const override {
    return false;
  }
  void serialise(Archive& archive, Context& context) const override;

  /// Of FmuModel::equations().
  const std::shared_ptr<const CompiledModel>& equations() const { return equations_; }

  /// Where the rates may rest on the states. Unlike the structure, it leaves nothing to chance.
  const Sparsity& pattern() const { return pattern_; }
  const SparseLu& lu() const { return lu_; }

  /// States of which no rate rests on two, so that one difference serves them all (Curtis, Powell
  /// and Reid), and their places in the pattern.
  struct ColumnGroup {
    std::vector<std::size_t> states, entries;
  };
  std::span<const ColumnGroup> groups() const { return groups_; }

 private:
  void find_structure();
  void group_columns();
  std::shared_ptr<const FmuDynamics> shared() const { return {shared_from_this(), this}; }

  std::shared_ptr<const FmuModel> model_;
  std::shared_ptr<const CompiledModel> equations_;
  std::vector<std::size_t> columns_;
  Structure structure_;
  Sparsity pattern_;
  SparseLu lu_;
  std::vector<ColumnGroup> groups_;
};

}  // namespace twind::fmi
