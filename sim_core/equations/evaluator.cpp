#include "sim_core/equations/evaluator.hpp"

#include <algorithm>
#include <utility>

namespace twind {
namespace {

void gather(std::span<const double> registers, std::span<const NodeId> nodes,
            std::span<double> results) {
  for (std::size_t i = 0; i < nodes.size(); ++i) results[i] = registers[nodes[i]];
}

}  // namespace

Evaluator::Evaluator(std::shared_ptr<const CompiledModel> compiled)
    : compiled_(std::move(compiled)), registers_(make_registers(compiled_->graph())) {}

void Evaluator::load(const Motion& motion, bool with_hour) {
  const Model& model = compiled_->model();
  std::ranges::copy(motion.values, registers_.begin());
  registers_[model.time_node()] = to_seconds(motion.time - motion.start);
  if (with_hour) registers_[model.hour_node()] = compiled_->hour(motion.time);
}

double Evaluator::read(const Motion& motion, std::size_t variable, std::span<double> gradient) {
  const Model& model = compiled_->model();
  if (variable < model.first_output()) {
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      gradient[i] = compiled_->columns()[i] == variable ? 1 : 0;
    }
    return motion.values[variable];
  }
  const auto row = static_cast<std::uint32_t>(variable - model.first_output());
  load(motion, compiled_->outputs_use_hour());
  run(compiled_->readings().one_output[row], registers_.data());
  // With no width, every row lands in the first.
  scatter(std::ranges::equal_range(compiled_->output_gradients(), row, {}, &Partial::row),
          registers_, 0, gradient);
  return registers_[model.outputs()[row]];
}

void Evaluator::outputs(const Motion& motion, std::span<double> outputs,
                        std::span<double> gradients) {
  const CompiledModel::Readings& readings = compiled_->readings();
  load(motion, compiled_->outputs_use_hour());
  run(gradients.empty() ? readings.outputs : readings.outputs_with_gradients, registers_.data());
  gather(registers_, compiled_->model().outputs(), outputs);
  scatter(compiled_->output_gradients(), registers_, compiled_->columns().size(), gradients);
}

void Evaluator::rates(const Motion& motion, std::span<double> rates, std::span<double> jacobian) {
  const CompiledModel::Stages& stages = compiled_->stages();
  load(motion, compiled_->rates_use_hour());
  run(stages.fixed, registers_.data());
  run(stages.rates, registers_.data());
  gather(registers_, compiled_->model().rates(), rates);
  if (jacobian.empty()) return;
  run(stages.jacobian, registers_.data());
  scatter(compiled_->jacobian(), registers_, compiled_->columns().size(), jacobian);
}

void Evaluator::start_states(std::span<double> values, std::span<double> gradients) {
  const Model& model = compiled_->model();
  const std::size_t width = compiled_->columns().size();
  std::ranges::copy(values.first(model.first_input()), registers_.begin());
  run(compiled_->readings().starts, registers_.data());
  scatter(compiled_->start_gradients(), registers_, width, gradients);
  for (std::size_t i = 0; i < model.state_count(); ++i) {
    const Variable& state = model.variable(model.first_state() + i);
    const double start = registers_[model.starts()[i]];
    values[model.first_state() + i] = std::clamp(start, state.min, state.max);
    if (!gradients.empty() && (start < state.min || start > state.max)) {
      std::ranges::fill(gradients.subspan(i * width, width), 0);
    }
  }
}

std::optional<Failure> Evaluator::diagnose(const Motion& motion) {
  const Model& model = compiled_->model();
  load(motion, true);
  run(compiled_->stages().fixed, registers_.data());
  run(compiled_->stages().rates, registers_.data());
  run(compiled_->readings().outputs, registers_.data());
  std::optional<Failure> failure;
  const auto check = [&](std::size_t variable, NodeId node) {
    if (failure || std::isfinite(registers_[node])) return;
    failure = twind::diagnose(model, registers_, variable, node);
  };
  for (NodeId i = 0; i < model.value_count(); ++i) check(i, i);
  for (std::size_t i = 0; i < model.output_count(); ++i) {
    check(model.first_output() + i, model.outputs()[i]);
  }
  for (std::size_t i = 0; i < model.state_count(); ++i) {
    check(model.first_state() + i, model.rates()[i]);
  }
  return failure;
}

}  // namespace twind
