#pragma once

/// Which of a twin's variables still rest on nothing but a starting value.

#include <cstdint>
#include <span>
#include <vector>

#include "sim_core/dynamics/model.hpp"

namespace twind {
struct Asset;
}  // namespace twind

namespace twind::estimation {

struct FilterDesign;

/// From best to worst.
enum class Footing : std::uint8_t {
  known,
  assumed,  ///< It is shown, with any sd, but raises no alarm.
  unknown,  ///< It has no value.
};

/// A value that has not had the sample which will tell it.
struct Awaited {
  std::size_t variable = 0;
  Footing footing = Footing::assumed;
};

/// What each input, state and learned parameter of a kind of twin waits for.
///
/// An input waits for its own signal. Any other waits for a sensor of its own; with none, for a
/// sensor of an output that is computed from it; with none of those, for any sensor, provided that
/// it bears on one.
class FirstSamples {
 public:
  /// The design's model must outlive it.
  explicit FirstSamples(const FilterDesign& design);

  /// What a fresh twin waits for, by variable. A value that its files vouch for is left out.
  std::vector<Awaited> awaited(const FilterDesign& design, const Asset& asset) const;

  /// The fused sensors of a state, or with none, those of outputs that are computed from it.
  std::span<const std::size_t> readers(std::size_t variable) const { return tellers_[variable]; }

  /// Whether a reading of this fused sensor, once taken, ends the variable's wait.
  bool tells(std::size_t signal, std::size_t variable) const;

  /// For each variable. An output is as bad as the worst that it is computed from, and a state that
  /// no sensor reads is unknown while something that moves it is.
  std::vector<Footing> footings(std::span<const Awaited> awaited) const;

 private:
  const Model& model_;
  Influence influence_;
  std::vector<std::vector<std::size_t>> tellers_;  ///< For each value, its signals in order.
  std::vector<bool> sensed_;                       ///< For each node: it bears on a fused sensor.
};

}  // namespace twind::estimation
