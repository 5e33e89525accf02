#pragma once

#include <atomic>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind {

/// The limit on one forecast's work, in operations: a solver step of one member costs about one
/// for each instruction of the model.
inline constexpr double kMostOperations = 4e9;

/// Counts a forecast's work, and tells it when to give up.
class WorkBudget {
 public:
  explicit WorkBudget(const std::atomic<bool>& cancelled) : cancelled_(&cancelled) {}

  bool cancelled() const { return cancelled_->load(std::memory_order_relaxed); }

  /// Call before the work. Throws InputError past the limit.
  void spend(double operations) {
    spent_ += operations;
    if (spent_ <= kMostOperations) return;
    throw InputError(
        fmt::format("the forecast needs so many solver steps that it has passed the limit of {:g} "
                    "operations; ask for fewer members or a shorter horizon",
                    kMostOperations));
  }

 private:
  const std::atomic<bool>* cancelled_;
  double spent_ = 0;
};

}  // namespace twind
