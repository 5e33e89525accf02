#pragma once

/// The numbers that noise tuning may change, and where it starts them.

#include <span>
#include <string>
#include <vector>

#include "estimation/identify/likelihood.hpp"

namespace twind::estimation {

/// A sensor with fewer readings keeps its noise.
inline constexpr std::size_t kFewestReadingsToTune = 20;

/// Any further states keep their drift. A field counts once, and measured states come first.
inline constexpr std::size_t kMostTunedDrifts = 16;

/// The noise of one sensor, or the drift of one state or field.
struct Hyperparameter {
  std::string name;
  std::optional<std::size_t> signal{};  ///< Of a noise.
  std::vector<std::size_t> states{};    ///< Of a drift: the variables that share it.
  double value = 0;                     ///< In the variable's unit. Above 0.
  double least = 0;
};

/// The hyperparameters for these segments, with first guesses from the readings alone: those of the
/// twin file may be anything. Empty if no sensor can be tuned. Adds to `warnings` what is left out.
std::vector<Hyperparameter> choose_hyperparameters(const FilterSettings& settings,
                                                   std::span<const LogSegment> segments,
                                                   std::vector<std::string>& warnings);

FilterSettings with_hyperparameters(FilterSettings settings,
                                    std::span<const Hyperparameter> hyperparameters);

}  // namespace twind::estimation
