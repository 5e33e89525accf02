#include "sim_core/fmi/dynamics/fmu_evaluator.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"

namespace twind::fmi {

void FmuEvaluator::evaluate(const Context& context, FmuSystem::Function function,
                            std::span<double> values, std::span<double> gradients) {
  if (values.empty()) return;
  std::ranges::fill(values, std::nan(""));
  std::ranges::fill(gradients, 0);
  try {
    system_.load(context);
    function(values);
    system_.differentiate(function, values, FmuSystem::Difference::central, gradients);
  } catch (const FmuError&) {  // NOLINT(bugprone-empty-catch): diagnose() says why.
  }
}

double FmuEvaluator::read(const Context& context, std::size_t variable,
                          std::span<double> gradient) {
  if (variable < system_.model().first_output()) {
    for (std::size_t i = 0; i < gradient.size(); ++i)
      gradient[i] = system_.dynamics().columns()[i] == variable ? 1 : 0;
    return context.values[variable];
  }
  double value = 0;
  const auto output = [&](std::span<double> one) { system_.outputs(variable, one); };
  evaluate(context, output, {&value, 1}, gradient);
  return value;
}

void FmuEvaluator::outputs(const Context& context, std::span<double> outputs,
                           std::span<double> gradients) {
  const auto all = [&](std::span<double> to) {
    system_.outputs(system_.model().first_output(), to);
  };
  evaluate(context, all, outputs, gradients);
}

void FmuEvaluator::rates(const Context& context, std::span<double> rates,
                         std::span<double> jacobian) {
  evaluate(context, [&](std::span<double> to) { system_.rates(to); }, rates, jacobian);
}

void FmuEvaluator::start_states(std::span<double> values, std::span<double> gradients) {
  const FmuModel& model = system_.model();
  const Fmu& fmu = model.fmu();
  const std::span<double> states = model.states_in(values);
  std::ranges::fill(gradients, 0);
  std::ranges::copy(fmu.package.layout.states_at(fmu.traits.start), states.begin());
  if (std::ranges::all_of(fmu.traits.states, &Traits::State::starts_from_a_number)) return;
  const std::span<const std::size_t> columns = system_.dynamics().columns();
  try {
    Point start{fmu.traits.start.time, {values.begin(), values.end()}};
    std::ranges::fill(states, std::nan(""));
    fmu.pool().find_start(start);
    std::ranges::copy(fmu.package.layout.states_at(start), states.begin());
    for (std::size_t c = states.size(); c < columns.size() && !gradients.empty(); ++c) {
      Point moved = start;
      const double step =
          system_.increment(columns[c], values[columns[c]], FmuSystem::Difference::forward);
      moved.values[columns[c]] += step;
      fmu.pool().find_start(moved);
      for (std::size_t s = 0; s < states.size(); ++s)
        gradients[s * columns.size() + c] =
            (moved.values[model.first_state() + s] - states[s]) / step;
    }
  } catch (const FmuError&) {  // NOLINT(bugprone-empty-catch): diagnose() says why.
  }
}

std::optional<Failure> FmuEvaluator::diagnose(const Context& context) {
  const FmuModel& model = system_.model();
  const auto is_faulty = [](double value) { return !std::isfinite(value); };
  std::vector<double> all = context.values;
  all.resize(model.variables().size() + model.state_count());
  try {
    Point start{model.fmu().traits.start.time, context.values};
    if (std::ranges::any_of(context.values, is_faulty)) model.fmu().pool().find_start(start);
    system_.load(context);
    system_.outputs(model.first_output(),
                    std::span(all).subspan(model.first_output(), model.output_count()));
    system_.rates(std::span(all).last(model.state_count()));
  } catch (const FmuError& error) {
    return system_.failure(context, error.what());
  }
  auto index = static_cast<std::size_t>(std::ranges::find_if(all, is_faulty) - all.begin());
  if (index == all.size()) return std::nullopt;
  const bool is_rate = index >= model.variables().size();
  if (is_rate) index -= model.variables().size() - model.first_state();
  Failure failure = system_.failure(
      context, fmt::format("has no finite value for {}{}; check its parameters and inputs",
                           is_rate ? "the rate of " : "", in_quotes(model.names()[index])));
  failure.variable = index;
  return failure;
}

}  // namespace twind::fmi
