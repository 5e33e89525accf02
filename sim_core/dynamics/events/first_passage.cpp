#include "sim_core/dynamics/events/first_passage.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/events/bisection.hpp"
#include "sim_core/equations/graph/conditions.hpp"
#include "sim_core/equations/graph/lowering.hpp"

namespace twind {
namespace {

// In one step, no more flips than this are located of comparisons that leave the condition false.
constexpr int kMostLocatedFlips = 64;

// Nor more seams than this. An angle that spins faster has shown all its values by then.
constexpr int kMostSeams = 8;

}  // namespace

FirstPassage::FirstPassage(std::shared_ptr<const CompiledModel> compiled,
                           std::span<const Watch> watches,
                           std::span<const std::optional<Wrap>> wraps)
    : compiled_(std::move(compiled)) {
  if (watches.empty()) return;
  const EquationModel& model = compiled_->model();
  Graph graph = model.graph();
  for (const Watch& watch : watches) {
    Condition condition = lower_watch(watch, wraps, graph);
    std::vector<NodeId> roots(condition.angles.size());
    std::ranges::transform(condition.angles, roots.begin(), &Angle::continuous);
    condition.angle_program = compile(graph, roots);
    roots.push_back(condition.truth);
    for (const NodeId id : graph.needed_for(roots)) {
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

FirstPassage::Condition FirstPassage::lower_watch(const Watch& watch,
                                                  std::span<const std::optional<Wrap>> wraps,
                                                  Graph& graph) const {
  const EquationModel& model = compiled_->model();
  Condition condition;
  const auto resolve = [&](const Term& term, std::span<const NodeId>) -> std::optional<NodeId> {
    if (!term.is_variable()) return std::nullopt;
    if (const auto variable = model.find(term.token.text)) {
      condition.variables.push_back(*variable);
      const NodeId node = model.node_of(*variable);
      const std::optional<Wrap>& wrap = wraps[*variable];
      if (!wrap) return node;
      condition.angles.push_back({node, graph.placeholder(), *wrap});
      return condition.angles.back().shown;
    }
    return model.clock_node(term.token.text, graph);
  };
  const Expression source{watch.condition, {"watch " + in_quotes(watch.name)}};
  condition.truth = lower(parse_condition(source, model), source, {resolve, model.names()}, graph);
  return condition;
}

std::size_t FirstPassage::size() const {
  std::size_t instructions = 0;
  for (const Condition& condition : conditions_) {
    instructions += condition.angle_program.size() + condition.program.size();
  }
  return instructions;
}

void FirstPassage::evaluate(const Condition& condition, const Context& context, Time time) {
  compiled_->load_time(context, registers_, condition.uses_hour, time - context.time);
  run(condition.angle_program, registers_.data(), &context.past);
  for (const auto& [continuous, shown, wrap] : condition.angles) {
    registers_[shown] = wrap(registers_[continuous]);
  }
  run(condition.program, registers_.data(), &context.past);
}

bool FirstPassage::holds(std::size_t watch, const Context& context) {
  std::ranges::copy(context.values, registers_.begin());
  compiled_->model().load_ramps(context, registers_.data(), 1);
  evaluate(conditions_[watch], context, context.time);
  return is_true(conditions_[watch].truth);
}

void FirstPassage::look(const Stretch& stretch, Time time) {
  stretch.trial.states_after(time - stretch.start, compiled_->model().states_in(registers_));
  evaluate(stretch.condition, stretch.context, time);
}

void FirstPassage::add_probe(const Stretch& stretch, double fraction) {
  const Duration length = stretch.to - stretch.from;
  const Duration ahead = std::chrono::duration_cast<Duration>(fraction * length);
  probes_.push_back(stretch.from + (fraction < 1 ? std::min(ahead, length) : length));
}

void FirstPassage::add_turning_points(const Stretch& stretch, const Cubic& cubic) {
  for (const double turn : cubic.turns()) {
    if (turn > 0 && turn < 1) add_probe(stretch, turn);
  }
}

/// Between two probes each gap runs one way, so it cannot cross zero and come back unseen. False
/// if every gap stays well clear of zero, and the condition false.
bool FirstPassage::choose_probes(const Stretch& stretch) {
  const auto& comparisons = stretch.condition.comparisons;
  probes_.clear();
  gaps_.resize(comparisons.size());
  bool near = false;
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    add_probe(stretch, Cubic::kFractions[at]);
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
    add_turning_points(stretch, gap);
  }
  return near;
}

void FirstPassage::take_truths(const Condition& condition) {
  truths_.clear();
  for (const auto& comparison : condition.comparisons) truths_.push_back(is_true(comparison.truth));
}

bool FirstPassage::flipped(const Condition& condition) const {
  for (std::size_t i = 0; i < truths_.size(); ++i) {
    if (is_true(condition.comparisons[i].truth) != truths_[i]) return true;
  }
  return is_true(condition.truth);
}

/// The first time at which one of the condition's angles is in another turn; kNever if none is.
Time FirstPassage::next_seam(const Stretch& stretch) {
  const std::vector<Angle>& angles = stretch.condition.angles;
  if (angles.empty()) return kNever;
  probes_.clear();
  gaps_.resize(angles.size());
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    add_probe(stretch, Cubic::kFractions[at]);
    look(stretch, probes_.back());
    for (std::size_t i = 0; i < angles.size(); ++i) gaps_[i][at] = registers_[angles[i].continuous];
  }
  for (const Cubic::Samples& samples : gaps_) add_turning_points(stretch, Cubic(samples));
  std::ranges::sort(probes_);
  const auto has_turned = [&](Time time) {
    look(stretch, time);
    for (std::size_t i = 0; i < angles.size(); ++i) {
      const auto& [continuous, shown, wrap] = angles[i];
      if (std::islessgreater(wrap.turns(registers_[continuous]), wrap.turns(gaps_[i][0])))
        return true;
    }
    return false;
  };
  const auto past = std::ranges::find_if(probes_.begin() + 1, probes_.end(), has_turned);
  return past == probes_.end() ? kNever : bisect(*(past - 1), *past, has_turned);
}

// An angle as it is shown jumps at its seam, so the step is searched from seam to seam.
Time FirstPassage::search(std::size_t watch, const Context& context, Time from,
                          const TrialView& trial) {
  Stretch rest{conditions_[watch], context, trial, from, from, context.time};
  std::ranges::copy(context.values, registers_.begin());
  compiled_->model().load_ramps(context, registers_.data(), 1);
  for (int seams = 0; seams < kMostSeams; ++seams) {
    const Time seam = next_seam(rest);
    if (seam == kNever) break;
    Stretch before = rest;
    before.to = seam - Duration(1);
    if (const Time found = search_smooth(before); found != kNever) return found;
    look(rest, seam);
    if (is_true(rest.condition.truth)) return seam;
    rest.from = seam;
  }
  return search_smooth(rest);
}

// Going from flip to flip of the comparisons finds even a narrow band that a state runs through.
Time FirstPassage::search_smooth(const Stretch& stretch) {
  const Condition& condition = stretch.condition;
  if (!choose_probes(stretch)) return kNever;
  std::ranges::sort(probes_);
  look(stretch, stretch.from);
  take_truths(condition);
  const auto flipped_at = [&](Time time) {
    look(stretch, time);
    return flipped(condition);
  };
  Time before = stretch.from;
  int flips = 0;
  for (const Time probe : probes_) {
    while (flipped_at(probe)) {
      if (++flips > kMostLocatedFlips) return is_true(condition.truth) ? probe : kNever;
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
