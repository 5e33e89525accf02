#include "estimation/ensemble/lookout.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sim_core/equations/lowering.hpp"
#include "sim_core/solvers/bisection.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

// In one step, no more flips than this are located of comparisons that leave the condition false.
constexpr int kMostFlips = 64;

NodeId lower_watch(const Watch& watch, const Model& model, Graph& graph) {
  const auto resolve = [&](const Term& term, std::span<const NodeId>) -> std::optional<NodeId> {
    if (!term.is_variable()) return std::nullopt;
    if (const auto variable = model.find(term.token.text)) {
      if (*variable < model.first_output()) return static_cast<NodeId>(*variable);
      return model.outputs()[*variable - model.first_output()];
    }
    if (term.token.text == "t") return model.time_node();
    if (term.token.text == "hour") return model.hour_node();
    return std::nullopt;
  };
  const Expression source{watch.condition, {"watch " + in_quotes(watch.name)}};
  return lower(parse_expression(source), source, {resolve, model.names()}, graph);
}

}  // namespace

Lookout::Lookout(std::shared_ptr<const CompiledModel> compiled, std::span<const Watch> watches)
    : compiled_(std::move(compiled)) {
  if (watches.empty()) return;
  const Model& model = compiled_->model();
  Graph graph = model.graph();
  for (const Watch& watch : watches) {
    Condition condition{lower_watch(watch, model, graph)};
    for (const NodeId id : graph.needed_for(std::array{condition.truth})) {
      const Node& node = graph[id];
      if (id == model.hour_node()) condition.uses_hour = true;
      if (is_comparison(node.operation)) {
        condition.comparisons.push_back({id, node.operands[0], node.operands[1]});
      }
    }
    condition.program = compile(graph, std::array{condition.truth});
    conditions_.push_back(std::move(condition));
  }
  registers_ = make_registers(graph);
}

std::size_t Lookout::size() const {
  std::size_t instructions = 0;
  for (const Condition& condition : conditions_) instructions += condition.program.size();
  return instructions;
}

void Lookout::evaluate(const Condition& condition, const Motion& motion, Time time) {
  const Model& model = compiled_->model();
  registers_[model.time_node()] = to_seconds(time - motion.start);
  if (condition.uses_hour) registers_[model.hour_node()] = compiled_->hour(time);
  run(condition.program, registers_.data(), {&motion.past});
}

bool Lookout::holds(std::size_t watch, const Motion& motion) {
  std::ranges::copy(motion.values, registers_.begin());
  evaluate(conditions_[watch], motion, motion.time);
  return is_true(conditions_[watch].truth);
}

void Lookout::look(const Stretch& stretch, Time time) {
  const Model& model = compiled_->model();
  stretch.trial.states_at(to_seconds(time - stretch.from) / to_seconds(stretch.trial.length()),
                          std::span(registers_).subspan(model.first_state(), model.state_count()));
  evaluate(stretch.condition, stretch.motion, time);
}

/// Between two probes each gap runs one way, so it cannot cross zero and come back unseen. False
/// if every gap stays well clear of zero, and the condition false.
bool Lookout::choose_probes(const Stretch& stretch) {
  const auto& comparisons = stretch.condition.comparisons;
  const Duration length = stretch.motion.time - stretch.from;
  const auto add = [&](double fraction) {
    const Duration ahead = std::chrono::duration_cast<Duration>(fraction * length);
    probes_.push_back(stretch.from + (fraction < 1 ? std::min(ahead, length) : length));
  };
  probes_.clear();
  gaps_.resize(comparisons.size());
  bool near = false;
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    add(Cubic::kFractions[at]);
    look(stretch, probes_.back());
    near = near || is_true(stretch.condition.truth);
    for (std::size_t i = 0; i < comparisons.size(); ++i) {
      gaps_[i][at] = registers_[comparisons[i].left] - registers_[comparisons[i].right];
    }
  }
  for (const Cubic::Samples& samples : gaps_) {
    const Cubic gap(samples);
    if (gap.size >= 2 * gap.range) continue;
    near = true;
    for (const double turn : gap.turns()) {
      if (turn > 0 && turn < 1) add(turn);
    }
  }
  return near;
}

void Lookout::take_truths(const Condition& condition) {
  truths_.clear();
  for (const auto& comparison : condition.comparisons) truths_.push_back(is_true(comparison.truth));
}

bool Lookout::flipped(const Condition& condition) const {
  for (std::size_t i = 0; i < truths_.size(); ++i) {
    if (is_true(condition.comparisons[i].truth) != truths_[i]) return true;
  }
  return is_true(condition.truth);
}

// Going from flip to flip of the comparisons finds even a narrow band that a state runs through.
Time Lookout::search(std::size_t watch, const Motion& motion, Time from, const TrialView& trial) {
  const Condition& condition = conditions_[watch];
  const Stretch stretch{condition, motion, from, trial};
  std::ranges::copy(motion.values, registers_.begin());
  if (!choose_probes(stretch)) return kNever;
  std::ranges::sort(probes_);
  look(stretch, from);
  take_truths(condition);
  const auto flipped_at = [&](Time time) {
    look(stretch, time);
    return flipped(condition);
  };
  Time before = from;
  int flips = 0;
  for (const Time probe : probes_) {
    while (flipped_at(probe)) {
      if (++flips > kMostFlips) return is_true(condition.truth) ? probe : kNever;
      const Time after = bisect(before, probe, flipped_at);
      look(stretch, after);
      if (is_true(condition.truth)) return after;
      take_truths(condition);
      before = after;
    }
    before = probe;
  }
  return kNever;
}

}  // namespace twind
