#include "sim_core/fmi/dynamics/fmu_dynamics.hpp"

#include <algorithm>
#include <numeric>

#include "sim_core/base/archive.hpp"
#include "sim_core/fmi/dynamics/co_simulation.hpp"
#include "sim_core/fmi/dynamics/fmu_batch.hpp"
#include "sim_core/fmi/dynamics/fmu_evaluator.hpp"
#include "sim_core/fmi/dynamics/fmu_solver.hpp"

namespace twind::fmi {
namespace {

/// No run can show that a black box has no other branch.
class BlackBoxCoverage final : public Coverage {
 public:
  explicit BlackBoxCoverage(std::vector<bool> sensed) : sensed_(std::move(sensed)) {}

  void see(const Context& /*context*/, std::span<const std::size_t> /*fired*/) override {}
  bool reach_a_sensor(std::span<const std::size_t> variables) const override {
    return std::ranges::any_of(variables, [&](std::size_t v) -> bool { return sensed_[v]; });
  }
  bool might_differ(std::span<const std::size_t> /*variables*/) const override { return true; }

 private:
  std::vector<bool> sensed_;
};

}  // namespace

FmuDynamics::FmuDynamics(std::shared_ptr<const FmuModel> model,
                         std::span<const std::size_t> extra_columns, absl::TimeZone zone)
    : model_(std::move(model)),
      equations_(
          std::make_shared<CompiledModel>(model_->equations(), std::span<std::size_t>(), zone)),
      columns_(model_->state_count()) {
  std::iota(columns_.begin(), columns_.end(), model_->first_state());
  columns_.insert(columns_.end(), extra_columns.begin(), extra_columns.end());
  find_structure();
  try {
    lu_ = SparseLu(model_->state_count(), pattern_);
  } catch (const InputError& error) {
    throw InputError(model_->fmu().package.place, error.what());
  }
  group_columns();
}

void FmuDynamics::find_structure() {
  const Fmu& fmu = model_->fmu();
  const ModelDescription& description = fmu.package.description;
  for (std::uint32_t row = 0; row < model_->state_count(); ++row) {
    const std::vector<std::size_t> causes = model_->causes(row);
    const bool is_declared =
        description.scalars[description.derivatives[row]].dependencies.has_value();
    for (std::uint32_t column = 0; column < columns_.size(); ++column) {
      const bool is_state = column < model_->state_count();
      const bool rests = columns_[column] < model_->first_input() ||
                         std::ranges::binary_search(causes, columns_[column]);
      if (rests) structure_.jacobian.push_back({row, column});
      if (rests && is_state) structure_.state_jacobian.push_back({row, column});
      if (is_state && (rests || !is_declared)) pattern_.push_back({row, column});
      if (fmu.traits.has_memory || (!is_state && !fmu.traits.states[row].starts_from_a_number))
        structure_.jumps.push_back({row, column});
    }
  }
  structure_.rates_use_time = fmu.traits.rates_use_time;
  structure_.steps_use_time =
      fmu.traits.rates_use_time || (fmu.traits.has_memory && !fmu.traits.time_driven.empty());
}

void FmuDynamics::group_columns() {
  std::vector<std::vector<std::size_t>> entries_of(model_->state_count());
  for (std::size_t i = 0; i < pattern_.size(); ++i) entries_of[pattern_[i].column].push_back(i);
  std::vector<std::vector<bool>> rows_taken;
  for (std::size_t state = 0; state < entries_of.size(); ++state) {
    const std::vector<std::size_t>& entries = entries_of[state];
    if (entries.empty()) continue;
    const auto is_free = [&](const std::vector<bool>& rows) {
      return std::ranges::none_of(entries, [&](std::size_t i) { return rows[pattern_[i].row]; });
    };
    const auto index =
        static_cast<std::size_t>(std::ranges::find_if(rows_taken, is_free) - rows_taken.begin());
    if (index == groups_.size()) {
      groups_.emplace_back();
      rows_taken.emplace_back(entries_of.size());
    }
    groups_[index].states.push_back(state);
    for (const std::size_t i : entries) {
      groups_[index].entries.push_back(i);
      rows_taken[index][pattern_[i].row] = true;
    }
  }
}

std::unique_ptr<Evaluator> FmuDynamics::make_evaluator() const {
  return std::make_unique<FmuEvaluator>(shared());
}

std::unique_ptr<Solver> FmuDynamics::make_solver(const Stepping& stepping,
                                                 OnWarning /*on_warning*/) const {
  if (model_->fmu().package.description.is_co_simulation)
    return std::make_unique<CoSimulation>(shared(), stepping);
  return std::make_unique<FmuSolver>(shared(), stepping);
}

std::unique_ptr<BatchIntegrator> FmuDynamics::make_batch(
    const ForecastSpec& spec, std::span<const std::optional<Wrap>> wraps) const {
  return std::make_unique<FmuBatch>(shared(), spec, wraps);
}

std::unique_ptr<Coverage> FmuDynamics::make_coverage(
    std::span<const std::size_t> measured, std::span<const std::size_t> /*changing*/) const {
  return std::make_unique<BlackBoxCoverage>(
      model_->influence().upstream(measured, Influence::always));
}

void FmuDynamics::serialise(Archive& archive, Context& context) const {
  serialise_pace_and_ramps(archive, *model_, context);
  fmi::serialise(archive, model_->fmu().package, context.discrete);
  if (!context.discrete && archive.reading()) return;
  std::uint64_t crossing = context.crossing.value_or(UINT64_MAX);
  archive.serialise("indicator", crossing);
  if (crossing != UINT64_MAX) context.crossing = crossing;
}

}  // namespace twind::fmi
