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
      drift_(start.drift.begin(), start.drift.end()),
      step_cost_(step_cost),
      transition_(drift_.size(), design.mixing),
      noise_(std::vector<double>(drift_.size())),
      jacobian_(reference_.jacobian()),
      time_(start.context.time) {}

double ProcessNoise::matrix_cost(std::size_t columns) {
  return std::pow(static_cast<double>(columns), 3);
}

void ProcessNoise::advance(Time until, WorkBudget& budget) {
  while (time_ < until && !budget.cancelled()) {
    budget.spend(step_cost_);
    const bool moving = reference_.step(until);
    const std::vector<double>& next = reference_.jacobian();
    if (moving && next != jacobian_ &&
        std::ranges::all_of(next, [](double x) { return std::isfinite(x); })) {
      carry(budget);
      jacobian_ = next;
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
    transition_.compute(jacobian_, drift_, to_seconds(length));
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

const Covariance& ProcessNoise::collect() {
  collected_ = true;
  return noise_;
}

}  // namespace twind::estimation
