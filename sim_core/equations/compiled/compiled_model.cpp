#include "sim_core/equations/compiled/compiled_model.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "sim_core/base/local_clock.hpp"

namespace twind {
namespace {

/// The most instructions in the programs for single outputs, which repeat what they share.
constexpr std::size_t kMostOutputInstructions = 20'000'000;
constexpr double kSecondsPerHour = 3600;

bool any_marked(std::span<const NodeId> nodes, const std::vector<bool>& marks) {
  return std::ranges::any_of(nodes, [&](NodeId node) { return marks[node]; });
}

std::vector<NodeId> state_leaves(const EquationModel& model) {
  std::vector<NodeId> leaves;
  for (std::size_t i = model.first_state(); i < model.first_output(); ++i) {
    leaves.push_back(static_cast<NodeId>(i));
  }
  return leaves;
}

std::array<Seed, 2> time_seeds(const EquationModel& model, std::uint32_t column = 0) {
  return {{{model.time_node(), column}, {model.hour_node(), column, 1 / kSecondsPerHour}}};
}

/// Whether `roots` are affine in the states, and depend on no other node that `varies`.
bool are_affine(const EquationModel& model, const Graph& graph, std::span<const NodeId> roots,
                const std::vector<bool>& varies) {
  return std::ranges::all_of(graph.needed_for(roots), [&](NodeId id) {
    if (!varies[id]) return true;
    const auto [a, b, c] = graph[id].operands;
    switch (graph[id].operation) {
      case Operation::leaf:
        return id >= model.first_state() && id < model.first_output();
      case Operation::negate:
      case Operation::add:
      case Operation::subtract:
        return true;
      case Operation::multiply:
        return !varies[a] || !varies[b];
      case Operation::divide:
        return !varies[b];
      default:
        return false;
    }
  });
}

}  // namespace

CompiledModel::CompiledModel(std::shared_ptr<const EquationModel> model,
                             std::span<const std::size_t> extra_columns, absl::TimeZone zone)
    : model_(std::move(model)), zone_(zone), graph_(model_->graph()) {
  for (const NodeId state : state_leaves(*model_)) columns_.push_back(state);
  columns_.insert(columns_.end(), extra_columns.begin(), extra_columns.end());
  std::vector<Seed> seeds(columns_.size());
  for (std::uint32_t i = 0; i < seeds.size(); ++i) seeds[i] = {static_cast<NodeId>(columns_[i]), i};

  zero_crossings_ = ZeroCrossings(*model_, graph_, seeds,
                                  time_seeds(*model_, static_cast<std::uint32_t>(seeds.size())));
  std::vector<NodeId> followed(model_->rates().begin(), model_->rates().end());
  followed.insert(followed.end(), zero_crossings_.conditions.begin(),
                  zero_crossings_.conditions.end());
  followed.insert(followed.end(), zero_crossings_.remembered.begin(),
                  zero_crossings_.remembered.end());

  const std::vector<bool> on_hour = graph_.affected_by(std::array{model_->hour_node()});
  const std::vector<bool> on_t = graph_.affected_by(std::array{model_->time_node()});
  structure_.rates_use_time =
      any_marked(model_->rates(), on_hour) || any_marked(model_->rates(), on_t);
  steps_use_hour_ = any_marked(followed, on_hour);
  structure_.steps_use_time = steps_use_hour_ || any_marked(followed, on_t);
  outputs_use_hour_ = any_marked(model_->outputs(), on_hour);

  switches_ = Switches(*model_, graph_,
                       time_seeds(*model_, static_cast<std::uint32_t>(model_->state_count())));
  features_ = Features(*model_, graph_, switches_, followed);
  jacobian_ = differentiate(graph_, switches_.rates, seeds);
  output_gradients_ = differentiate(graph_, switches_.outputs, seeds);
  start_gradients_ = differentiate(graph_, model_->starts(), seeds);
  stages_.time_slopes = differentiate(graph_, switches_.rates, time_seeds(*model_));
  find_structure();
  try {
    stages_.lu = SparseLu(model_->state_count(), structure_.state_jacobian);
  } catch (const InputError& error) {
    throw InputError(graph_.place(), error.what());
  }
  find_time_switches(followed);
  compile_stages();
  compile_readings();
}

void CompiledModel::load_hour(Time time, double* registers, std::size_t stride) const {
  const LocalClock local(time, zone_);
  registers[model_->hour_node() * stride] = local.hour;
  registers[model_->day_node() * stride] = local.weekday;
}

void CompiledModel::load(const Context& context, std::span<double> registers, bool with_hour,
                         Duration ahead) const {
  std::ranges::copy(context.values, registers.begin());
  for (std::size_t row = 0; row < model_->state_count(); ++row) {
    registers[model_->disturbance_node(row)] =
        context.disturbance.empty() ? 0 : context.disturbance[row];
  }
  model_->load_ramps(context, registers.data(), 1);
  load_time(context, registers, with_hour, ahead);
}

void CompiledModel::load_time(const Context& context, std::span<double> registers, bool with_hour,
                              Duration ahead) const {
  registers[model_->time_node()] = to_seconds(context.time + ahead - context.start);
  if (with_hour) load_hour(context.time + ahead, registers.data(), 1);
}

void CompiledModel::find_structure() {
  structure_.can_slide = !switches_.landings.empty();
  for (const Partial& partial : jacobian_) {
    structure_.jacobian.push_back({partial.row, partial.column});
    if (partial.column >= model_->state_count()) continue;
    stages_.state_jacobian.push_back(partial);
    structure_.state_jacobian.push_back(structure_.jacobian.back());
  }
  for (const Partial& start : start_gradients_)
    structure_.jumps.push_back({start.row, start.column});
  std::vector<std::optional<std::uint32_t>> column_of(model_->value_count());
  for (std::uint32_t c = 0; c < columns_.size(); ++c) column_of[columns_[c]] = c;
  for (const EquationEvent& event : model_->equation_events()) {
    for (const auto& [state, value] : event.assignments) {
      for (const NodeId id : model_->graph().needed_for({&value, 1})) {
        if (id >= column_of.size() || !column_of[id]) continue;
        structure_.jumps.push_back({*column_of[state], *column_of[id]});
      }
    }
  }
}

void CompiledModel::find_time_switches(std::span<const NodeId> followed) {
  const std::vector<bool> on_states = graph_.affected_by(state_leaves(*model_));
  const std::vector<bool> on_time =
      graph_.affected_by(std::array{model_->time_node(), model_->hour_node()});
  std::vector<NodeId> gaps;
  for (const NodeId id : graph_.needed_for(followed)) {
    if (on_states[id] || !on_time[id]) continue;
    const auto [operation, operands, value] = graph_[id];
    if (operation == Operation::sign || operation == Operation::abs) gaps.push_back(operands[0]);
    if (is_comparison(operation) || operation == Operation::min || operation == Operation::max) {
      gaps.push_back(graph_.make(Operation::subtract, operands[0], operands[1]));
    }
    if (operation == Operation::floor) {  // It may move down, or up.
      gaps.push_back(graph_.make(Operation::subtract, operands[0], id));
      gaps.push_back(graph_.make(Operation::subtract, gaps.back(), graph_.constant(1)));
    }
  }
  const std::vector<Partial> slopes = differentiate(graph_, gaps, time_seeds(*model_));
  for (const Partial& slope : slopes) {
    stages_.switches.push_back({gaps[slope.row], slope.node, graph_.constant(0)});
  }
  for (const Partial& curvature : differentiate(graph_, nodes_of(slopes), time_seeds(*model_))) {
    stages_.switches[curvature.row].curvature = curvature.node;
  }
}

void CompiledModel::compile_stages() {
  std::vector<NodeId> moving = state_leaves(*model_);
  moving.insert(moving.end(), {model_->time_node(), model_->hour_node(), model_->day_node()});
  for (const auto& surface : switches_.surfaces) {
    moving.insert(moving.end(), {surface.side, surface.sliding});
  }
  const std::vector<bool> varies = graph_.affected_by(moving);
  stages_.is_affine = are_affine(*model_, graph_, switches_.rates, varies);

  std::vector<NodeId> roots =
      nodes_of(stages_.time_slopes, nodes_of(stages_.state_jacobian, switches_.rates));
  for (const auto& [gap, slope, curvature] : stages_.switches) {
    roots.insert(roots.end(), {gap, slope, curvature});
  }
  std::vector<bool> fixed(graph_.size()), sliding(graph_.size());
  stages_.fixed = compile(graph_, roots, varies);
  for (const Instruction& instruction : stages_.fixed) fixed[instruction.result] = true;
  stages_.jacobian = compile(graph_, nodes_of(jacobian_), fixed);
  const std::vector<NodeId> features = features_.nodes();
  const auto compile_moving = [&](const std::vector<bool>& unset) {
    Program rates = compile(graph_, switches_.rates, fixed, unset);
    std::vector<bool> known = fixed;
    for (const Instruction& instruction : rates) known[instruction.result] = true;
    return Stages::Moving{std::move(rates), compile(graph_, roots, known, unset),
                          compile(graph_, features, fixed, unset)};
  };
  for (const auto& surface : switches_.surfaces) sliding[surface.sliding] = true;
  stages_.general = compile_moving({});
  stages_.crossing = compile_moving(sliding);
}

void CompiledModel::compile_readings() {
  const std::span<const NodeId> outputs = switches_.outputs;
  readings_.starts = compile(graph_, nodes_of(start_gradients_, model_->starts()));
  std::vector<NodeId> written(model_->rates().begin(), model_->rates().end());
  written.insert(written.end(), model_->outputs().begin(), model_->outputs().end());
  readings_.as_written = compile(graph_, written);
  readings_.outputs = compile(graph_, outputs);
  readings_.outputs_with_gradients = compile(graph_, nodes_of(output_gradients_, outputs));
  std::size_t instructions = 0;
  for (std::uint32_t row = 0; row < outputs.size(); ++row) {
    const auto gradient = std::ranges::equal_range(output_gradients_, row, {}, &Partial::row);
    const std::vector<NodeId> roots = nodes_of(gradient, outputs.subspan(row, 1));
    readings_.one_output.push_back(compile(graph_, roots));
    const std::vector<NodeId> needed = graph_.needed_for(roots);
    readings_.one_output_values.emplace_back(
        needed.begin(), std::ranges::lower_bound(needed, model_->value_count()));
    instructions += readings_.one_output.back().size();
    if (instructions <= kMostOutputInstructions) continue;
    throw InputError(model_->variable(model_->first_output() + row).place,
                     fmt::format("the outputs need more than {} operations; keep fewer of them",
                                 kMostOutputInstructions));
  }
}

}  // namespace twind
