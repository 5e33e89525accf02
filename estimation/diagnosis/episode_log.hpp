#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "estimation/health/silent_inputs.hpp"

namespace twind::estimation {

/// A sample, and what the twin did with it.
struct LoggedSample {
  enum class Kind : std::uint8_t { input, foreseen, fused, unfused };

  Time time{};
  double value = 0;
  std::uint32_t signal = 0;
  Kind kind = Kind::input;

  bool is_reading() const { return kind == Kind::fused || kind == Kind::unfused; }
};

/// All that a plain filter needs to go on from one instant.
struct Anchor {
  struct Sensor {
    /// How many times the variance of a long sum of its normalised innovations has been that of
    /// white ones. 0 if it had had none.
    double excess = 0;
    double rounding = 0;  ///< The least that its noise can be.
  };

  Belief belief;
  SilentInputs inputs;
  std::vector<Sensor> sensors{};  ///< For each of FilterDesign::fused.
};

/// A point at which the evidence so far is weighed.
struct Look {
  std::size_t logged = 0;
  Time time{};
  Time mismatch{};  ///< The latest.
  std::uint64_t fingerprint = 0;
};

/// One episode: the samples from some time before its first mismatch.
struct EpisodeLog {
  const FilterDesign& design;
  const Anchor& anchor;
  std::vector<LoggedSample> logged;
  std::span<const Look> looks;
};

}  // namespace twind::estimation
