#include "sim_core/equations/compiled/equation_evaluator.hpp"

#include <algorithm>
#include <utility>

namespace twind {
namespace {

void gather(std::span<const double> registers, std::span<const NodeId> nodes,
            std::span<double> results) {
  for (std::size_t i = 0; i < nodes.size(); ++i) results[i] = registers[nodes[i]];
}

}  // namespace

// An output may be the delay of another, so its value can take a round for each buffer to arrive.
Past steady_past(const CompiledModel& compiled, std::span<double> registers) {
  const ZeroCrossings& zero_crossings = compiled.zero_crossings();
  Past past{std::vector<DelayBuffer>(zero_crossings.remembered.size()), kLongestDuration};
  for (std::size_t round = 0; round <= zero_crossings.remembered.size(); ++round) {
    run(zero_crossings.program, registers.data(), &past);
    const Past before = past;
    for (std::size_t i = 0; i < past.buffers.size(); ++i) {
      past.buffers[i] = {};
      past.buffers[i].add({{}, {registers[zero_crossings.remembered[i]]}, true});
    }
    if (past == before) break;
  }
  const double kept = registers[compiled.model().history_node()];
  past.kept = kept > 0 ? from_seconds(kept) : Duration::zero();
  return past;
}

EquationEvaluator::EquationEvaluator(std::shared_ptr<const CompiledModel> compiled)
    : compiled_(std::move(compiled)), registers_(make_registers(compiled_->graph())) {}

void EquationEvaluator::load(const Context& context, bool with_hour) {
  const bool has_past = context.past.buffers.size() == compiled_->model().remembered().size();
  compiled_->load(context, registers_, with_hour || !has_past);
  if (!has_past) steady_ = steady_past(*compiled_, registers_);
  past_ = has_past ? &context.past : &steady_;
}

void EquationEvaluator::load_with_modes(const Context& context, bool with_hour) {
  const Switches& switches = compiled_->switches();
  if (switches.surfaces.empty()) return load(context, with_hour);
  load(context, with_hour || compiled_->steps_use_hour());
  choose_modes<1>(switches, registers_.data(), [&](const Program& program) { run(program); });
}

// The modes, and a past that has to be made up, may rest on any value.
void EquationEvaluator::load_for_output(const Context& context, std::size_t row) {
  const bool has_past = context.past.buffers.size() == compiled_->model().remembered().size();
  if (!has_past || !compiled_->switches().surfaces.empty()) {
    return load_with_modes(context, compiled_->outputs_use_hour());
  }
  for (const NodeId id : compiled_->readings().one_output_values[row]) {
    registers_[id] = context.values[id];
  }
  compiled_->load_time(context, registers_, compiled_->outputs_use_hour());
  past_ = &context.past;
}

double EquationEvaluator::read(const Context& context, std::size_t variable,
                               std::span<double> gradient) {
  const EquationModel& model = compiled_->model();
  if (variable < model.first_output()) {
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      gradient[i] = compiled_->columns()[i] == variable ? 1 : 0;
    }
    return context.values[variable];
  }
  const auto row = static_cast<std::uint32_t>(variable - model.first_output());
  load_for_output(context, row);
  run(compiled_->readings().one_output[row]);
  // With no width, every row lands in the first.
  scatter(std::ranges::equal_range(compiled_->output_gradients(), row, {}, &Partial::row),
          registers_, 0, gradient);
  return registers_[compiled_->switches().outputs[row]];
}

void EquationEvaluator::outputs(const Context& context, std::span<double> outputs,
                                std::span<double> gradients) {
  const CompiledModel::Readings& readings = compiled_->readings();
  load_with_modes(context, compiled_->outputs_use_hour());
  run(gradients.empty() ? readings.outputs : readings.outputs_with_gradients);
  gather(registers_, compiled_->switches().outputs, outputs);
  scatter(compiled_->output_gradients(), registers_, compiled_->columns().size(), gradients);
}

void EquationEvaluator::rates(const Context& context, std::span<double> rates,
                              std::span<double> jacobian) {
  const CompiledModel::Stages& stages = compiled_->stages();
  load_with_modes(context, compiled_->steps_use_hour());
  run(stages.fixed);
  run(stages.general.rates);
  gather(registers_, compiled_->switches().rates, rates);
  if (jacobian.empty()) return;
  run(stages.jacobian);
  scatter(compiled_->jacobian(), registers_, compiled_->columns().size(), jacobian);
}

void EquationEvaluator::effect_gradients(const Context& context, std::size_t event,
                                         std::span<double> gradients) {
  const ZeroCrossings::Gradients& effect = compiled_->zero_crossings().effects[event];
  load(context, compiled_->zero_crossings().uses_hour);
  run(effect.program);
  scatter(effect.partials, registers_, compiled_->columns().size() + 1, gradients);
}

void EquationEvaluator::gap_gradient(const Context& context, std::size_t comparison,
                                     std::span<double> gradient) {
  const ZeroCrossings::Gradients& gaps = compiled_->zero_crossings().gaps;
  load(context, compiled_->zero_crossings().uses_hour);
  run(gaps.program);
  scatter(std::ranges::equal_range(gaps.partials, comparison, {}, &Partial::row), registers_, 0,
          gradient);
}

void EquationEvaluator::start_states(std::span<double> values, std::span<double> gradients) {
  const EquationModel& model = compiled_->model();
  const std::size_t width = compiled_->columns().size();
  std::ranges::copy(values.first(model.first_input()), registers_.begin());
  run(compiled_->readings().starts);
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

bool EquationEvaluator::hold_sliding(const Context& context, std::span<const double> moved,
                                     std::vector<SlidingState>& held) {
  const Switches& switches = compiled_->switches();
  if (switches.landings.empty()) return false;
  load(context, compiled_->steps_use_hour());
  const auto execute = [&](const Program& program) { run(program); };
  if (!choose_modes<1>(switches, registers_.data(), execute)) return false;
  for (std::size_t c = 0; c < moved.size(); ++c) registers_[compiled_->columns()[c]] = moved[c];
  run(switches.landing);
  held.clear();
  for (const auto& [state, value, pull, is_in_gap] : switches.landings) {
    held.push_back({state, registers_[value], is_in_gap ? registers_[pull] : 0, is_in_gap});
  }
  return true;
}

std::optional<Failure> EquationEvaluator::diagnose(const Context& context) {
  const EquationModel& model = compiled_->model();
  load(context, true);
  run(compiled_->readings().as_written);
  std::optional<Failure> failure;
  const auto check = [&](std::size_t variable, NodeId node) {
    if (failure || std::isfinite(registers_[node])) return;
    failure = twind::diagnose(model, registers_, variable, node);
  };
  for (std::size_t i = 0; i < model.variables().size(); ++i) check(i, model.node_of(i));
  for (std::size_t i = 0; i < model.state_count(); ++i) {
    check(model.first_state() + i, model.rates()[i]);
  }
  return failure;
}

}  // namespace twind
