#include "sim_core/dynamics/solvers/step_control.hpp"

#include <algorithm>
#include <cmath>

namespace twind {
namespace {

constexpr double kSafety = 0.9;
constexpr double kMostGrowth = 6;
constexpr double kMostShrinking = 0.1;

/// The error estimate goes with the fourth power of the step.
double step_factor(double error) {
  if (std::isnan(error)) return kMostShrinking;
  constexpr double kRoot = kSafety / kMostGrowth;
  if (error < kRoot * kRoot * kRoot * kRoot) return kMostGrowth;  // The usual case, in a twin.
  return std::clamp(kSafety / std::sqrt(std::sqrt(error)), kMostShrinking, kMostGrowth);
}

Duration scaled(Duration length, double factor) {
  const double nanoseconds = std::clamp(static_cast<double>(length.count()) * factor, 1.0,
                                        static_cast<double>(kLongestDuration.count()));
  return Duration(static_cast<Duration::rep>(nanoseconds));
}

}  // namespace

StepControl::StepControl(const Context& context, Duration room)
    : length_(std::clamp(context.step, kShortestStep, room)), clipped_(room < context.step) {}

StepOutcome StepControl::judge(Context& context, double error) {
  if (!(error <= 1) && length_ > kShortestStep) {
    length_ = scaled(length_, step_factor(error));
    retried_ = true;
    ++context.rejections;
    return StepOutcome::retry;
  }
  if (std::isnan(error)) return StepOutcome::not_finite;
  const double factor = step_factor(error);
  const Duration next = scaled(length_, retried_ ? std::min(factor, 1.0) : factor);
  context.step = clipped_ && !retried_ ? std::max(context.step, next) : next;
  return StepOutcome::accepted;
}

Duration room_before_switch(double gap, double slope, double curvature) {
  const double ahead = -gap / slope;
  Duration room = kLongestDuration;
  if (ahead >= 0 && std::isfinite(ahead)) room = from_seconds(ahead) - kShortestStep;
  if (std::isfinite(curvature) && curvature != 0 && std::isfinite(gap)) {
    // A gap that bends can turn round and close again, so a line is trusted only nearby.
    room = std::min(room, from_seconds(std::sqrt(std::abs(gap / curvature))));
    if (ahead < 0) room = std::min(room, from_seconds(-kMostGrowth * ahead));
  }
  return std::max(room, kShortestStep);
}

}  // namespace twind
