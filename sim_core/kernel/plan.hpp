#pragma once

/// What a forecast takes to happen to an asset: the changes that are planned, and how its inputs go
/// on by themselves. Each `signal` here is that of a Settable.

#include <cstdint>
#include <optional>
#include <string>

#include "sim_core/kernel/sample.hpp"
#include "sim_core/kernel/series.hpp"

namespace twind {

/// A sample from Blueprint::setting(). Each member draws its own value, with this sd.
struct PlanStep : Sample {
  // NOLINTNEXTLINE(google-explicit-constructor): most steps are exact.
  PlanStep(const Sample& setting, double spread = 0) : Sample(setting), sd(spread) {}

  double sd;
};

/// An expression that drives an input for a while. Those of one input do not overlap.
struct Rule {
  std::uint32_t signal = 0;
  std::string expression{};
  Time from{}, to = kNever;
};

/// How far off a series may be: a Gauss-Markov process, or with no `over`, a constant.
struct SeriesError {
  double sd = 0;
  std::optional<Duration> over{};
};

/// What an input does until a step of the plan sets it.
struct InputFuture {
  std::uint32_t signal = 0;

  /// From the forecast's start on. If it is `resampled`, it is the recent past instead, whose last
  /// point only marks its end.
  Series series{};
  bool resampled = false;
  SeriesError error{};
};

}  // namespace twind
