#pragma once

/// The sizes of errors that a fit may tune, and where it starts them.

#include <span>
#include <string>
#include <vector>

#include "estimation/identify/fit_task.hpp"

namespace twind::estimation {

/// A sensor with fewer readings keeps its noise.
inline constexpr std::size_t kFewestReadingsToTune = 20;

/// Any further states keep their drift. A field counts once, and measured states come first.
inline constexpr std::size_t kMostTunedDrifts = 16;

/// Any further sensors get no bias.
inline constexpr std::size_t kMostTunedBiases = 8;

struct Hyperparameter {
  enum class Kind : std::uint8_t {
    noise,  ///< The variance of a sensor's reading.
    drift,  ///< The variance that a state, a field or a parameter gains in a second.
    bias,   ///< The same, of a sensor's bias. The next hyperparameter is its
    decay,  ///< rate of decay, per second.
  };

  Kind kind = Kind::noise;
  std::string name;                      ///< Of its entry in the twin file.
  std::size_t signal = 0;                ///< Of all but a drift.
  std::vector<std::size_t> variables{};  ///< That share a drift.
  double value = 0;                      ///< In the variable's unit. Above 0.
  double least = 0, most = HUGE_VAL;
  double information = 0;  ///< Fisher's, about its logarithm, when it was last tuned.
};

using Hyperparameters = std::vector<Hyperparameter>;

/// From the first sample to the last.
double seconds_of(std::span<const Sample> samples);
double longest_of(std::span<const LogSegment> segments);

/// The noises and drifts, with first guesses from the readings alone: those of the twin file may be
/// anything. Empty if no sensor can be tuned. Adds to `warnings` what is left out.
Hyperparameters choose_hyperparameters(const FilterSettings& settings,
                                       std::span<const LogSegment> segments,
                                       std::vector<std::string>& warnings);

/// A drift for each parameter that each log has its own of, unless the file says 0.
Hyperparameters wanders_of(const FitTask& task, const Numbers& values);

/// A bias for each sensor that has a noise among `sizes`, and no stated bias. It starts as large as
/// the sensor's entry in `errors`, and lasts from a few readings (a `length` of 0) to a log (1).
Hyperparameters biases_of(const FilterSettings& settings, std::span<const LogSegment> segments,
                          const Hyperparameters& sizes, const Numbers& errors, double length);

/// Of a bias, which `size` points to among its fellows.
Bias bias_at(const Hyperparameter* size);

FilterSettings with_hyperparameters(FilterSettings settings, std::span<const Hyperparameter> sizes);

}  // namespace twind::estimation
