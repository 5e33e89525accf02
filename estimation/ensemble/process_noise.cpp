#include "estimation/ensemble/process_noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twind::estimation {
namespace {

// The reference only says where to linearise.
constexpr double kReferenceTolerance = 1e-4;

}  // namespace

ProcessNoise::ProcessNoise(const FilterDesign& design, const Belief& start, double step_cost)
    : design_(design),
      reference_(*design.dynamics, start.context,
                 {.stepping = {.tolerance = kReferenceTolerance}, .linearises = true}),
      evaluator_(design.dynamics->make_evaluator()),
      coupling_(design, *evaluator_),
      errors_(start.errors),
      drift_(start.drift.begin(), start.drift.end()),
      decay_(start.decay),
      step_cost_(step_cost),
      transition_(design.mixing),
      noise_(std::vector<double>(drift_.size())),
      time_(start.context.time) {
  for (SlowError& error : errors_) error.value = 0;
  std::ranges::copy(find_jacobian(), std::back_inserter(jacobian_));
}

std::span<const double> ProcessNoise::find_jacobian() {
  if (errors_.empty()) return reference_.jacobian();
  coupling_.disturb(reference_.context(), errors_);
  return coupling_.augment(reference_.jacobian());
}

double ProcessNoise::matrix_cost(std::size_t columns) {
  return std::pow(static_cast<double>(columns), 3);
}

void ProcessNoise::advance(Time until, WorkBudget& budget) {
  while (time_ < until && !budget.cancelled()) {
    budget.spend(step_cost_);
    const bool moving = reference_.step(until);
    const std::span<const double> next = find_jacobian();
    if (moving && !std::ranges::equal(next, jacobian_) &&
        std::ranges::all_of(next, [](double x) { return std::isfinite(x); })) {
      carry(budget);
      jacobian_.assign(next.begin(), next.end());
      computed_ = {};
    }
    const Time reached = moving ? reference_.context().time : until;
    behind_ += reached - std::exchange(time_, reached);
  }
  carry(budget);
}

void ProcessNoise::carry(WorkBudget& budget) {
  const Duration length = std::exchange(behind_, {});
  if (length == Duration::zero()) return;
  // Even cells differ by a nanosecond of rounding, which is not worth a new transition.
  if (computed_ == Duration::zero() || std::chrono::abs(length - computed_) > Duration(1)) {
    budget.spend(matrix_cost(noise_.size()));
    transition_.compute({jacobian_, drift_, decay_}, to_seconds(length));
    computed_ = length;
  }
  if (std::exchange(collected_, false)) {
    std::ranges::copy(transition_.noise(), noise_.entries().begin());
  } else {
    budget.spend(matrix_cost(noise_.size()) / 10);
    transition_.apply(noise_.entries());
  }
}

void ProcessNoise::set(std::size_t variable, double value) {
  reference_.context().values[variable] = value;
  if (const auto column = design_.column_of(variable)) noise_.restart(*column, 0);
}

void ProcessNoise::quieten(std::size_t column) {
  drift_[column] = 0;
  noise_.restart(column, 0);
  computed_ = {};
}

const Covariance& ProcessNoise::collect() {
  collected_ = true;
  return noise_;
}

}  // namespace twind::estimation
