#pragma once

#include <atomic>
#include <exception>
#include <limits>
#include <utility>

#include "sim_core/base/time.hpp"

namespace twind {

/// Thrown from an interruption point. A state that was being moved is of no use until it is
/// assigned to again.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "the work was interrupted"; }
};

/// What the least of samples or solver steps counts for at an interruption point.
inline constexpr double kOperationsOfASmallStep = 500;

/// Cooperative scheduling: while it exists, it bounds the work that its thread does on states.
/// It decides only where work pauses, never a result.
class TimeSlice {
 public:
  /// The processor time that the calling thread has used. With none, no slice ever ends.
  using Clock = Duration (*)();

  struct Terms {
    Duration length{};                  ///< After this, work should pause where it can go on from.
    Duration limit = kLongestDuration;  ///< After this it is interrupted,
    double largest = std::numeric_limits<double>::infinity();  ///< or before a piece this large,
    const std::atomic<bool>* cancelled = nullptr;              ///< or once this is set.
  };

  TimeSlice(Clock clock, const Terms& terms)
      : clock_(clock), terms_(terms), outer_(std::exchange(current_, this)) {}
  ~TimeSlice() { current_ = outer_; }
  TimeSlice(const TimeSlice&) = delete;
  TimeSlice& operator=(const TimeSlice&) = delete;

  /// As of the last look at the clock.
  Duration used() const { return used_; }

  /// Whether this thread has a slice, and it has run out.
  static bool is_over() { return current_ != nullptr && current_->used_ > current_->terms_.length; }

  /// Call it before a piece of work of roughly so many arithmetic operations. Throws Interrupted.
  static void interruption_point(double operations) {
    if (current_ == nullptr) return;
    current_->unmetered_ += operations;
    if (current_->unmetered_ >= kOperationsBetweenLooks) current_->look(operations);
  }

 private:
  /// About 50 steps of a small filter, so the usual wake-up never reads the clock.
  static constexpr double kOperationsBetweenLooks = 50'000;

  void look(double operations);

  // NOLINTNEXTLINE(readability-identifier-naming): private, though static.
  static inline thread_local TimeSlice* current_ = nullptr;

  Clock clock_;
  Terms terms_;
  TimeSlice* outer_;
  double unmetered_ = 0;
  Duration start_ = Duration::min();  ///< The clock at the first look.
  Duration used_{};
};

}  // namespace twind
