#pragma once

#include <string>
#include <vector>

#include "estimation/analysis/isolability.hpp"

namespace twind::estimation {

/// The most learned parameters, states and shapes of fields that are examined.
inline constexpr std::size_t kMostUnknowns = 100;

/// Unknowns that can change, alone or together, while every reading stays the same.
struct BlindSpot {
  std::vector<std::string> names;
  int missing = 1;                    ///< How many of them must be known for the rest to follow.
  bool alone = false;                 ///< It has no effect on any sensor at all.
  bool fades = false;                 ///< Only states, which forget a wrong start by themselves.
  std::vector<std::string> spoils{};  ///< Other states that are wrong as a result.
  bool input_delay = false;           ///< It does show in the readings, but no filter can learn it.
  bool certain = true;  ///< False if another time or branch than the trial run's may show it.
};

struct Observability {
  bool examined = false;  ///< False if the model could not make the trial run.
  std::size_t left_out = 0;
  std::vector<std::string> sensors{}, stirred{}, determined{};
  std::vector<BlindSpot> always{};
  std::vector<BlindSpot> inconclusive{};  ///< Those that are not `certain`.
  Duration trial{};                       ///< The length of the trial run.
  std::vector<BlindSpot> when_steady{};   ///< Further ones, of learned parameters.

  /// In the trial run, and from its point of rest if it has one.
  std::optional<Isolability> faults{}, faults_when_steady{};
};

/// What the twin's fused sensors can determine in principle, however long that takes. The trial
/// run lasts for `least` or longer.
Observability find_observability(const FilterDesign& design, const Context& start, Duration least);

}  // namespace twind::estimation
