#include "estimation/ensemble/process_noise.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twind::estimation {
namespace {

// The reference only says where to linearise.
constexpr double kReferenceTolerance = 1e-4;

}  // namespace

ProcessNoise::ProcessNoise(const FilterDesign& design, Context reference, double step_cost)
    : design_(design),
      reference_(std::move(reference)),
      step_cost_(step_cost),
      integrator_(design.compiled),
      locator_(design.compiled),
      tolerance_(kReferenceTolerance),
      transition_(design.drift, design.mixing),
      noise_(std::vector<double>(design.augmented.size())),
      jacobian_(design.model().state_count() * design.augmented.size()),
      next_jacobian_(jacobian_.size()),
      time_(reference_.time) {}

double ProcessNoise::matrix_cost(std::size_t columns) {
  return std::pow(static_cast<double>(columns), 3);
}

void ProcessNoise::advance(Time until, WorkBudget& budget) {
  while (time_ < until && !budget.cancelled()) {
    budget.spend(step_cost_);
    moving_ = moving_ && step(until);
    if (moving_ && next_jacobian_ != jacobian_ &&
        std::ranges::all_of(next_jacobian_, [](double x) { return std::isfinite(x); })) {
      carry(budget);
      jacobian_ = next_jacobian_;
      computed_ = {};
    }
    const Time reached = moving_ ? reference_.time : until;
    behind_ += reached - std::exchange(time_, reached);
  }
  carry(budget);
}

bool ProcessNoise::step(Time limit) {
  const Model& model = design_.model();
  bool stopped = false;
  const auto on_event = [&](std::size_t event) { stopped = stopped || model.events()[event].stop; };
  if (locator_.settle(reference_, on_event) || stopped) return false;
  const auto states = std::span(reference_.values).subspan(model.first_state());
  if (integrator_.step(reference_, limit, tolerance_(states))) return false;
  integrator_.midpoint_jacobian(next_jacobian_);
  return true;
}

void ProcessNoise::carry(WorkBudget& budget) {
  const Duration length = std::exchange(behind_, {});
  if (length == Duration::zero()) return;
  // Even cells differ by a nanosecond of rounding, which is not worth a new transition.
  if (computed_ == Duration::zero() || std::chrono::abs(length - computed_) > Duration(1)) {
    budget.spend(matrix_cost(noise_.size()));
    transition_.compute(jacobian_, to_seconds(length));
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
  reference_.values[variable] = value;
  if (const auto column = design_.column_of(variable)) noise_.restart(*column, 0);
}

const Covariance& ProcessNoise::collect() {
  collected_ = true;
  return noise_;
}

}  // namespace twind::estimation
