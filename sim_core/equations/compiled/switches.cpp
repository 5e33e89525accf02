#include "sim_core/equations/compiled/switches.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "sim_core/equations/compiled/surfaces.hpp"
#include "sim_core/equations/model/bounds.hpp"

namespace twind {
namespace {

/// Sliding may add this many nodes. Surfaces beyond that are only crossed.
constexpr std::size_t kMostSlidingNodes = 200'000;

// The states are on a surface if its gap is this share of its terms, or closes within this time.
constexpr double kOnSurface = 1e-8;
constexpr double kMoment = 2e-9;  // seconds

// The same for the gap whose slope is held at zero, and which so keeps what error it has.
constexpr double kBesideSurface = 1e-6;
constexpr double kSwing = 1e-6;  // seconds

/// Lets a blend be wholly of one side in spite of rounding.
constexpr double kBlendSlack = 1e-12;

/// By row: the states, and then the outputs. Absent entries are zero.
using Sparse = std::map<std::size_t, NodeId>;

/// What sliding along one surface holds at zero.
struct Constraint {
  Switches::Surface* surface;
  NodeId level;  ///< The gap, or its slope in time if the switch does not move that directly.
  std::vector<Partial> gradient;  ///< Of the level, in the states and then time.
  Sparse jump;                    ///< Of the rows; later, with the earlier constraints held.
  NodeId authority = 0;           ///< How much that jump changes the level's slope.
  std::vector<std::pair<std::size_t, NodeId>> couplings{};  ///< To earlier constraints.
};

std::vector<NodeId> parts_of(const Switches& switches, NodeId Switches::Surface::* part) {
  std::vector<NodeId> nodes(switches.surfaces.size());
  std::ranges::transform(switches.surfaces, nodes.begin(), part);
  return nodes;
}

class SlidingBuilder {
 public:
  SlidingBuilder(const EquationModel& model, Graph& graph, Switches& switches)
      : model_(model), graph_(graph), switches_(switches), states_(model.state_count()) {}

  void build(std::span<const Seed> time_seeds) {
    for (std::uint32_t state = 0; state < states_; ++state) {
      seeds_.push_back({static_cast<NodeId>(model_.first_state() + state), state});
    }
    seeds_.insert(seeds_.end(), time_seeds.begin(), time_seeds.end());
    const std::vector<bool> on_bound = take_rows();
    find_constraints();
    Sparse rows;
    for (std::size_t row = 0; row < rows_.size(); ++row) rows[row] = rows_[row];
    blend(rows);
    for (const auto& [row, result] : rows) {
      if (row >= states_) {
        switches_.outputs[row - states_] = result;
        continue;
      }
      const Variable& bounds = model_.variable(model_.first_state() + row);
      switches_.rates[row] =
          on_bound[row] ? held_at_bounds(node(result), state(row), bounds).node() : result;
    }
    find_landings();
  }

 private:
  Symbolic node(NodeId id) const { return {graph_, id}; }
  Symbolic number(double value) const { return node(graph_.constant(value)); }
  Symbolic state(std::size_t row) const { return node(seeds_[row].leaf); }
  static Symbolic size_of(Symbolic a) { return a.apply(Operation::abs); }
  Symbolic both(Symbolic a, Symbolic b) const { return a.select(b, number(0)); }

  /// A state whose bound is itself a surface, as in if(level > 0, ...), slides before it is held.
  std::vector<bool> take_rows() {
    std::vector<NodeId> gaps = parts_of(switches_, &Switches::Surface::gap);
    std::ranges::sort(gaps);
    std::vector<bool> on_bound(states_);
    for (std::size_t row = 0; row < states_; ++row) {
      const Variable& bounds = model_.variable(model_.first_state() + row);
      const Symbolic seen = within_bounds(state(row), bounds);
      for (const double bound : {bounds.min, bounds.max}) {
        if (!std::isfinite(bound)) continue;
        on_bound[row] = on_bound[row] ||
                        std::ranges::binary_search(gaps, (seen - number(bound)).node()) ||
                        std::ranges::binary_search(gaps, (number(bound) - seen).node());
      }
      rows_.push_back(switches_.held((on_bound[row] ? model_.free_rates() : model_.rates())[row]));
    }
    for (const NodeId output : model_.outputs()) rows_.push_back(switches_.held(output));
    return on_bound;
  }

  /// The gradient times a change of the states. Nothing if the two have no state in common.
  std::optional<Symbolic> along(std::span<const Partial> gradient, const Sparse& change) const {
    std::optional<Symbolic> sum;
    for (const Partial& partial : gradient) {
      const auto entry = change.find(partial.column);
      if (partial.column == states_ || entry == change.end()) continue;
      const Symbolic term = node(partial.node) * node(entry->second);
      sum = sum ? *sum + term : term;
    }
    return sum;
  }

  Symbolic slope(std::span<const Partial> gradient, const Sparse& rates) const {
    const Symbolic sum = along(gradient, rates).value_or(number(0));
    return !gradient.empty() && gradient.back().column == states_ ? sum + node(gradient.back().node)
                                                                  : sum;
  }

  /// Whether a level is zero, to a share of its terms or to within `slack`.
  Symbolic is_zero(NodeId level, std::span<const Partial> gradient, double share,
                   Symbolic slack) const {
    for (const Partial& partial : gradient) {
      if (partial.column == states_) continue;
      slack = slack + size_of(node(partial.node) * state(partial.column)) * share;
    }
    return size_of(node(level)).apply(Operation::less_equal, slack);
  }

  std::vector<std::vector<Partial>> gradients_of(std::span<const NodeId> nodes) const {
    std::vector<std::vector<Partial>> gradients(nodes.size());
    for (const Partial& partial : differentiate(graph_, nodes, seeds_)) {
      gradients[partial.row].push_back(partial);
    }
    return gradients;
  }

  void find_constraints() {
    const std::vector<NodeId> gaps = parts_of(switches_, &Switches::Surface::margin);
    std::vector<NodeId> slopes;
    slopes.reserve(gaps.size());
    Sparse rates;
    for (std::size_t row = 0; row < states_; ++row) rates[row] = rows_[row];
    const auto gradients = gradients_of(gaps);
    for (const auto& gradient : gradients) slopes.push_back(slope(gradient, rates).node());
    const auto slope_gradients = gradients_of(slopes);
    JumpFinder finder(graph_, rows_);
    const std::size_t most = graph_.size() + kMostSlidingNodes;
    for (std::size_t i = 0; i < gaps.size() && graph_.size() < most; ++i) {
      Constraint each{&switches_.surfaces[i], gaps[i], gradients[i],
                      finder.jumps(switches_.surfaces[i].side)};
      const bool is_direct = along(each.gradient, each.jump).has_value();
      if (!is_direct) {
        each.level = slopes[i];
        each.gradient = slope_gradients[i];
      }
      const std::optional<Symbolic> authority = along(each.gradient, each.jump);
      if (!authority) continue;
      const Symbolic opposes = *authority < number(0);
      Symbolic near = is_zero(each.level, each.gradient, kOnSurface, -*authority * kMoment);
      if (!is_direct) {
        const Symbolic swing = -*authority * (kSwing * kSwing);
        near = both(near, is_zero(gaps[i], gradients[i], kBesideSurface, swing));
      }
      for (const auto& [row, jump] : each.jump) {
        if (row >= states_) break;
        const Symbolic change = -(node(jump) / *authority) * node(each.level);
        each.surface->calming.push_back(
            {static_cast<std::uint32_t>(row), 0, both(opposes, change).node()});
      }
      each.surface->is_direct = is_direct;
      each.surface->near = both(opposes, near).node();
      eliminate(std::move(each));
    }
  }

  /// Takes from `target` as much of a constraint's jump as cancels `excess`, if it is sliding.
  void cancel(const Constraint& constraint, Symbolic excess, Sparse& target) const {
    for (const auto& [row, jump] : constraint.jump) {
      NodeId& entry = target.try_emplace(row, graph_.constant(0)).first->second;
      // Dividing first makes the rate of a state that is its own gap exactly zero.
      const Symbolic share = node(jump) / node(constraint.authority);
      const Symbolic less = node(entry) - share.apply(Operation::finite_or_zero) * excess;
      entry = node(constraint.surface->sliding).select(less, node(entry)).node();
    }
  }

  Symbolic share_of(const Constraint& constraint, Symbolic excess) const {
    return both(node(constraint.surface->sliding), excess / node(constraint.authority));
  }

  /// One row of Gaussian elimination, so that surfaces can be slid along together.
  void eliminate(Constraint next) {
    for (std::size_t i = 0; i < constraints_.size(); ++i) {
      const std::optional<Symbolic> excess = along(constraints_[i].gradient, next.jump);
      if (!excess) continue;
      next.couplings.emplace_back(i, share_of(constraints_[i], *excess).node());
      cancel(constraints_[i], *excess, next.jump);
    }
    next.authority = along(next.gradient, next.jump).value_or(number(0)).node();
    constraints_.push_back(std::move(next));
  }

  /// Blends the rows, and finds each surface's share of its negative side by back substitution.
  void blend(Sparse& rows) {
    std::vector<Symbolic> shares;
    for (const Constraint& constraint : constraints_) {
      const Symbolic excess = slope(constraint.gradient, rows);
      shares.push_back(share_of(constraint, excess));
      cancel(constraint, excess, rows);
    }
    for (std::size_t i = constraints_.size(); i-- > 0;) {
      const Constraint& constraint = constraints_[i];
      const Symbolic sliding = node(constraint.surface->sliding);
      for (const auto& [earlier, coupling] : constraint.couplings) {
        shares[earlier] = shares[earlier] - both(sliding, node(coupling) * shares[i]);
      }
      const Symbolic room = shares[i] * (number(1) - shares[i]) + number(kBlendSlack);
      const Symbolic margin = (node(constraint.authority) < number(0)).select(room, number(-1));
      constraint.surface->margin = sliding.select(margin, node(constraint.surface->margin)).node();
    }
  }

  void find_landings() {
    Sparse changes, pulls;
    std::vector<bool> in_gap(states_ + 1);
    for (const Constraint& constraint : constraints_) {
      const Symbolic moved = along(constraint.gradient, changes).value_or(number(0));
      cancel(constraint, node(constraint.level) + moved, changes);
      for (const Partial& partial : constraint.gradient) in_gap[partial.column] = true;
      const Switches::Surface& surface = *constraint.surface;
      for (const auto& [row, jump] : constraint.jump) {
        NodeId& pull = pulls.try_emplace(row, graph_.constant(0)).first->second;
        const Symbolic own = size_of(node(jump)) * node(surface.margin);
        pull = (node(pull) + both(node(surface.sliding), own)).node();
      }
    }
    for (const auto& [row, change] : changes) {
      if (row >= states_) break;
      switches_.landings.push_back(
          {row, (state(row) + node(change)).node(), pulls[row], in_gap[row]});
    }
  }

  const EquationModel& model_;
  Graph& graph_;
  Switches& switches_;
  std::size_t states_;
  std::vector<Seed> seeds_;
  std::vector<NodeId> rows_;
  std::vector<Constraint> constraints_;
};

}  // namespace

Switches::Switches(const EquationModel& model, Graph& graph, std::span<const Seed> time_seeds)
    : rates(model.rates().begin(), model.rates().end()),
      outputs(model.outputs().begin(), model.outputs().end()) {
  hold_switches(model, graph, *this);
  if (surfaces.empty()) return;
  SlidingBuilder(model, graph, *this).build(time_seeds);
  gaps = compile(graph, parts_of(*this, &Surface::gap));
  nearness = compile(graph, parts_of(*this, &Surface::near));
  margins = compile(graph, parts_of(*this, &Surface::margin));
  std::vector<NodeId> landed;
  for (const Landing& each : landings) landed.insert(landed.end(), {each.value, each.pull});
  landing = compile(graph, landed);
  std::vector<NodeId> changes;
  for (const Surface& surface : surfaces) {
    changes.push_back(surface.near);
    for (const Partial& change : surface.calming) changes.push_back(change.node);
  }
  calming = compile(graph, changes);
}

}  // namespace twind
