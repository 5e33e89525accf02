#include "sim_core/dynamics/events/goal_meter.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/events/bisection.hpp"
#include "sim_core/equations/graph/conditions.hpp"
#include "sim_core/equations/graph/lowering.hpp"
#include "sim_core/equations/graph/margins.hpp"
#include "sim_core/equations/model/bounds.hpp"

namespace twind {
namespace {

std::vector<NodeId> leaves_of_states(const EquationModel& model) {
  std::vector<NodeId> leaves(model.state_count());
  std::iota(leaves.begin(), leaves.end(), static_cast<NodeId>(model.first_state()));
  return leaves;
}

}  // namespace

GoalMeter::GoalMeter(std::shared_ptr<const CompiledModel> compiled, const ForecastSpec& spec,
                     std::span<const std::optional<Wrap>> wraps)
    : compiled_(std::move(compiled)) {
  if (spec.requirements.empty() && spec.objective.empty()) return;
  Graph graph = compiled_->model().graph();
  for (const Requirement& each : spec.requirements) {
    const NodeId truth =
        lower_goal({each.condition, {"require " + in_quotes(each.name)}}, wraps, graph);
    requirements_.push_back(
        compile_goal(graph, margins_of(graph, truth, leaves_of_states(compiled_->model()))));
  }
  if (!spec.objective.empty()) {
    objective_ =
        compile_goal(graph, {lower_goal({spec.objective, {"the objective"}}, wraps, graph)});
  }
  registers_ = make_registers(graph);
}

NodeId GoalMeter::lower_goal(const Expression& source, std::span<const std::optional<Wrap>> wraps,
                             Graph& graph) {
  const EquationModel& model = compiled_->model();
  const auto resolve = [&](const Term& term, std::span<const NodeId>) -> std::optional<NodeId> {
    if (!term.is_variable()) return std::nullopt;
    const auto variable = model.find(term.token.text);
    if (!variable) return model.clock_node(term.token.text, graph);
    variables_.push_back(*variable);
    const Symbolic value(graph, model.node_of(*variable));
    const std::optional<Wrap>& wrap = wraps[*variable];
    return (wrap ? within_turn(value, *wrap) : value).node();
  };
  return lower(parse_condition(source, model), source, {resolve, model.names()}, graph);
}

GoalMeter::Goal GoalMeter::compile_goal(const Graph& graph, std::vector<NodeId> parts) const {
  const EquationModel& model = compiled_->model();
  const std::vector<bool> on_states = graph.affected_by(leaves_of_states(model));
  const std::vector<bool> on_time =
      graph.affected_by(std::array{model.time_node(), model.hour_node()});
  Goal goal{.parts = std::move(parts)};
  for (const NodeId id : graph.needed_for(goal.parts)) {
    if (id == model.hour_node()) goal.uses_hour = true;
    const bool jumps =
        is_comparison(graph[id].operation) || graph[id].operation == Operation::floor;
    if (jumps && on_time[id] && !on_states[id]) goal.jumps.push_back(id);
  }
  goal.program = compile(graph, goal.parts);
  return goal;
}

std::size_t GoalMeter::size() const {
  std::size_t instructions = 0;
  for (const Goal& goal : requirements_) instructions += goal.program.size();
  return instructions;
}

void GoalMeter::evaluate(const Goal& goal, const Context& context, Time time) {
  compiled_->load_time(context, registers_, goal.uses_hour, time - context.time);
  run(goal.program, registers_.data(), &context.past);
}

std::span<const double> GoalMeter::margins(std::size_t requirement, const Context& context) {
  compiled_->load(context, registers_, false);
  evaluate(requirements_[requirement], context, context.time);
  margins_.clear();
  for (const NodeId part : requirements_[requirement].parts) margins_.push_back(registers_[part]);
  return margins_;
}

double GoalMeter::objective(const Context& context) {
  compiled_->load(context, registers_, false);
  evaluate(objective_, context, context.time);
  return registers_[objective_.parts.front()];
}

bool GoalMeter::has_jumped(const Goal& goal) const {
  return !std::ranges::equal(goal.jumps, before_, {}, [&](NodeId id) { return registers_[id]; });
}

// The least is at a sample, where a margin turns round, or on one side of a jump.
void GoalMeter::follow(std::size_t requirement, const Context& context, Time from,
                       const TrialView& trial, std::span<double> least) {
  const Goal& goal = requirements_[requirement];
  const Duration length = context.time - from;
  compiled_->load(context, registers_, false);
  const auto instant = [&](double fraction) {
    return fraction < 1 ? std::chrono::duration_cast<Duration>(fraction * length) : length;
  };
  const auto look = [&](Duration ahead) {
    trial.states_after(ahead, compiled_->model().states_in(registers_));
    evaluate(goal, context, from + ahead);
    for (std::size_t part = 0; part < least.size(); ++part) {
      if (!(registers_[goal.parts[part]] >= least[part]))
        least[part] = registers_[goal.parts[part]];
    }
    return has_jumped(goal);
  };
  samples_.resize(least.size());
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    const Duration ahead = instant(Cubic::kFractions[at]);
    if (look(ahead) && at > 0) {
      bisect(instant(Cubic::kFractions[at - 1]), ahead, look);
      look(ahead);
    }
    before_.clear();
    for (const NodeId id : goal.jumps) before_.push_back(registers_[id]);
    for (std::size_t part = 0; part < least.size(); ++part)
      samples_[part][at] = registers_[goal.parts[part]];
  }
  for (const Cubic::Samples& samples : samples_) {
    for (const double turn : Cubic(samples).turns()) {
      if (turn > 0 && turn < 1) look(instant(turn));
    }
  }
}

}  // namespace twind
