// The part of ModelBuilder for outputs that are known only by an equation.

#include <algorithm>

#include <fmt/format.h>

#include "sim_core/base/text.hpp"
#include "sim_core/equations/graph/implicit_system.hpp"
#include "sim_core/equations/model/model_builder.hpp"

namespace twind {
namespace {

using Links = std::vector<std::vector<std::size_t>>;

constexpr std::size_t kMostSolved = 200, kMostInALoop = 200;

std::vector<bool> reached_from(std::size_t first, const Links& links) {
  std::vector<bool> reached(links.size());
  reached[first] = true;
  for (std::vector<std::size_t> open{first}; !open.empty();) {
    const std::size_t from = open.back();
    open.pop_back();
    for (const std::size_t to : links[from]) {
      if (!reached[to]) open.push_back(to);
      reached[to] = true;
    }
  }
  return reached;
}

}  // namespace

bool ModelBuilder::is_unknown(std::size_t definition) const {
  return declarations_[definition] != nullptr && declarations_[definition]->is_solved;
}

std::vector<std::size_t> ModelBuilder::named_by(std::size_t definition) const {
  const Site& site = sites_[definition];
  std::vector<std::size_t> named;
  if (site.earlier) named.push_back(*site.earlier);
  for (const Term& term : site.syntax) {
    const Meaning* used = term.is_variable() ? names_.find(term.token.text) : nullptr;
    if (!used || used->kind != Meaning::Kind::variable || used->index == site.driven) continue;
    if (used->index >= model_.first_output()) {
      named.push_back(output_definitions_[used->index - model_.first_output()]);
    } else if (const auto rule = rule_definitions_.find(used->index);
               rule != rule_definitions_.end()) {
      named.push_back(rule->second);
    }
  }
  return named;
}

// Each is a strongly connected component that has an unknown.
void ModelBuilder::find_loops() {
  Links forward(definitions_.size()), backward(forward.size());
  for (std::size_t i = 0; i < forward.size(); ++i) {
    for (const std::size_t named : forward[i] = named_by(i)) backward[named].push_back(i);
  }
  std::size_t unknowns = 0;
  for (std::size_t i = 0; i < forward.size(); ++i) {
    if (!is_unknown(i)) continue;
    if (++unknowns > kMostSolved) {
      throw InputError(
          definitions_[i].place,
          fmt::format("at most {} outputs can have `solves`; split the model", kMostSolved));
    }
    if (loop_of_.contains(i)) continue;
    const std::vector<bool> needed = reached_from(i, forward), needing = reached_from(i, backward);
    Loop& loop = loops_.emplace_back();
    for (std::size_t member = 0; member < forward.size(); ++member) {
      if (!needed[member] || !needing[member]) continue;
      (is_unknown(member) ? loop.unknowns : loop.others).push_back(member);
      loop_of_[member] = loops_.size() - 1;
    }
    if (loop.unknowns.size() > kMostUnknowns || loop.others.size() > kMostInALoop) {
      throw InputError(definitions_[i].place,
                       fmt::format("at most {} unknowns and {} other outputs can depend on each "
                                   "other; make one of them a state",
                                   kMostUnknowns, kMostInALoop));
    }
  }
}

/// With the unknowns as these nodes: the other members, in order, and then the residuals.
std::vector<NodeId> ModelBuilder::lower_loop_at(const Loop& loop,
                                                std::span<const NodeId> unknowns) {
  std::vector<Definition> others;
  others.reserve(loop.others.size());
  for (const std::size_t i : loop.others)
    others.push_back({definitions_[i].name, definitions_[i].place});
  for (std::size_t k = 0; k < unknowns.size(); ++k) results_[loop.unknowns[k]] = unknowns[k];
  define_in_order(others, [&](std::size_t k) {
    std::vector<std::size_t> first;
    for (const std::size_t named : named_by(loop.others[k])) {
      const auto other =
          static_cast<std::size_t>(std::ranges::find(loop.others, named) - loop.others.begin());
      if (other < others.size() && others[other].progress != Definition::Progress::done)
        first.push_back(other);
    }
    if (!first.empty()) return first;
    if (!sites_[loop.others[k]].is_scaled) scale_definition(loop.others[k]);
    results_[loop.others[k]] = lower_definition(loop.others[k]).node();
    return first;
  });
  std::vector<NodeId> residuals;
  for (const std::size_t i : loop.unknowns) {
    if (!sites_[i].is_scaled) scale_equation(sites_[i]);
    residuals.push_back(lower_at(sites_[i]).node());
  }
  return residuals;
}

void ModelBuilder::check_solvable(const Loop& loop, std::span<const NodeId> residuals,
                                  std::span<const NodeId> unknowns) const {
  const std::vector<bool> moved = graph_.affected_by(unknowns);
  const std::vector<NodeId> needed = graph_.needed_for(residuals);
  for (std::size_t k = 0; k < unknowns.size(); ++k) {
    if (moved[residuals[k]] && std::ranges::binary_search(needed, unknowns[k])) continue;
    const Definition& definition = definitions_[loop.unknowns[k]];
    throw InputError(
        definition.place,
        fmt::format("the equation that {0} solves does not depend on {0}; put it in, or "
                    "write `equals`",
                    in_quotes(definition.name)));
  }
  const auto looks_back = [&](NodeId id) {
    return moved[id] && graph_[id].operation == Operation::recall;
  };
  if (std::ranges::any_of(needed, looks_back)) {
    throw InputError(definitions_[loop.unknowns.front()].place,
                     "an unknown cannot set the time of a delay in its own equation");
  }
}

// The solver's x* and inverse Jacobian count as constants. So the output is one more step of
// Newton's, x* - inverse * f(x*), which has the derivatives of the implicit function theorem.
void ModelBuilder::lower_loop(const Loop& loop) {
  const std::size_t count = loop.unknowns.size(), checks = model_.range_checks_.size();
  std::vector<NodeId> x(count);
  std::ranges::generate(x, [&] { return graph_.placeholder(); });
  std::vector<NodeId> residuals = lower_loop_at(loop, x);
  model_.range_checks_.resize(checks);
  if (!missing_.empty()) return;
  check_solvable(loop, residuals, x);
  std::vector<double> guess;
  std::vector<std::string> equations;
  for (const std::size_t i : loop.unknowns) {
    guess.push_back(declarations_[i]->variable.value);
    equations.push_back(in_quotes(declarations_[i]->equation->text));
  }
  const std::vector<NodeId> solved = graph_.solve(std::make_shared<const ImplicitSystem>(
      graph_, residuals, x, std::move(guess),
      fmt::format("finds no solution of {}; see that there is one, and give a `value` near it",
                  fmt::join(equations, " and "))));
  residuals = lower_loop_at(loop, std::span(solved).first(count));
  for (std::size_t k = 0; k < count; ++k) {
    Symbolic value = node(solved[k]);
    for (std::size_t j = 0; j < count; ++j)
      value = value - node(solved[count * (k + 1) + j]) * node(residuals[j]);
    x[k] = value.node();
  }
  model_.range_checks_.resize(checks);
  lower_loop_at(loop, x);
}

/// As an Attempt, for all of a loop at once.
std::vector<std::size_t> ModelBuilder::attempt_loop(std::size_t index) {
  const Loop& loop = loops_[index];
  std::vector<std::size_t> members = loop.unknowns;
  members.insert(members.end(), loop.others.begin(), loop.others.end());
  for (const std::size_t member : members) {
    for (const std::size_t named : named_by(member)) {
      if (std::ranges::count(members, named) == 0) defined(named);
    }
  }
  if (!missing_.empty()) return std::exchange(missing_, {});
  lowering_loop_ = index;
  lower_loop(loop);
  lowering_loop_.reset();
  for (const std::size_t member : members) {
    if (missing_.empty()) definitions_[member].progress = Definition::Progress::done;
  }
  return std::exchange(missing_, {});
}

}  // namespace twind
