// What equations put behind the Dynamics interface.

#include "sim_core/base/archive.hpp"
#include "sim_core/dynamics/solvers/fixed_stepper.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/dynamics/solvers/lane_batch.hpp"

namespace twind {
namespace {

template <class Derived>
std::shared_ptr<const Derived> share(const Derived& owned) {
  return {owned.shared_from_this(), &owned};
}

void serialise_triggers(Archive& archive, const CompiledModel& compiled, Context& context) {
  const std::span<const ModelEvent> events = compiled.model().events();
  if (!archive.reading() && context.triggers.empty()) return;
  archive.group("events", [&](Archive& all) {
    context.triggers.resize(events.size());
    for (std::size_t i = 0; i < events.size(); ++i) {
      all.group(events[i].name, [&, &trigger = context.triggers[i]](Archive& one) {
        one.serialise("holds", trigger.holds);
        one.serialise("fired", trigger.fired);
        one.serialise("interval", trigger.interval);
        one.serialise("hurried", trigger.hurried);
        one.serialise("quickened", trigger.quickened);
      });
    }
  });
  const std::size_t comparisons = compiled.zero_crossings().comparisons.size();
  std::uint64_t crossing = context.crossing.value_or(comparisons);
  if (!archive.same("comparisons", static_cast<std::int64_t>(comparisons))) return;
  archive.serialise("crossing", crossing);
  if (crossing < comparisons) context.crossing = crossing;
}

// A variable whose past is not known is taken to have been steady, as at the start.
void serialise_delays(Archive& archive, const CompiledModel& compiled, Context& context) {
  const EquationModel& model = compiled.model();
  if (model.remembered().empty() || (!archive.reading() && context.past.buffers.empty())) return;
  archive.group("past", [&](Archive& past) {
    if (past.reading()) {
      std::vector<double> registers = make_registers(compiled.graph());
      compiled.load(context, registers, true);
      context.past = steady_past(compiled, registers);
    }
    Duration kept = context.past.kept;
    past.serialise("kept", kept);
    past.require(kept >= Duration(), "kept");
    if (!past.same("wanted", model.history(context.values)) && context.past.kept > kept) {
      past.losses().lines.emplace_back(
          "the past of delayed variables is dropped: the model now looks further back");
      return;
    }
    context.past.kept = kept;
    past.group("tracks", [&](Archive& buffers) {
      for (std::size_t i = 0; i < context.past.buffers.size(); ++i) {
        const Variable& variable = model.variable(model.remembered()[i]);
        buffers.group(variable.name, [&](Archive& one) {
          if (one.same("unit", variable.unit)) context.past.buffers[i].serialise(one);
        });
      }
    });
  });
}

}  // namespace

std::shared_ptr<const Dynamics> EquationModel::compile(std::span<const std::size_t> extra_columns,
                                                       absl::TimeZone zone) const {
  return std::make_shared<CompiledModel>(share(*this), extra_columns, zone);
}

std::shared_ptr<const EquationModel> EquationModel::equations() const { return share(*this); }

std::shared_ptr<const Model> EquationModel::with_equations(ModelSource source) const {
  return std::make_shared<const EquationModel>(std::move(source));
}

std::unique_ptr<Evaluator> CompiledModel::make_evaluator() const {
  return std::make_unique<EquationEvaluator>(share(*this));
}

std::unique_ptr<Solver> CompiledModel::make_solver(const Stepping& stepping,
                                                   OnWarning on_warning) const {
  if (stepping.method == Method::automatic) {
    return std::make_unique<Integrator>(share(*this), std::move(on_warning));
  }
  return std::make_unique<FixedStepper>(share(*this), stepping, std::move(on_warning));
}

std::unique_ptr<BatchIntegrator> CompiledModel::make_batch(
    const ForecastSpec& spec, std::span<const std::optional<Wrap>> wraps) const {
  return std::make_unique<LaneBatch>(share(*this), spec, wraps);
}

void CompiledModel::serialise(Archive& archive, Context& context) const {
  serialise_pace_and_ramps(archive, model(), context);
  serialise_triggers(archive, *this, context);
  serialise_delays(archive, *this, context);
}

}  // namespace twind
