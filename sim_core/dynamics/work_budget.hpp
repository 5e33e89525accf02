#pragma once

#include <algorithm>
#include <atomic>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind {

/// The limit on one forecast's work, in operations: a solver step of one member costs about one
/// for each instruction of the model. Every step of a plan ends a solver's, so a long plan has
/// more.
inline double most_operations(std::size_t plan_steps) {
  constexpr double kMostOperations = 4e9, kForEachStep = 8e5, kCeiling = 1e11;
  return std::clamp(kForEachStep * static_cast<double>(plan_steps), kMostOperations, kCeiling);
}

/// Counts a forecast's work, and tells it when to give up.
class WorkBudget {
 public:
  WorkBudget(const std::atomic<bool>& cancelled, double most)
      : cancelled_(&cancelled), most_(most) {}

  bool cancelled() const { return cancelled_->load(std::memory_order_relaxed); }
  double spent() const { return spent_; }

  /// Call before the work. Throws InputError past the limit.
  void spend(double operations) {
    spent_ += operations;
    if (spent_ <= most_) return;
    throw InputError(
        fmt::format("the forecast needs so many solver steps that it has passed the limit of {:g} "
                    "operations; ask for fewer members or a shorter horizon",
                    most_));
  }

 private:
  const std::atomic<bool>* cancelled_;
  double most_, spent_ = 0;
};

}  // namespace twind
