#pragma once

#include "estimation/health/cusum.hpp"
#include "sim_core/base/time.hpp"

namespace twind::estimation {

/// Whether the asset is behaving unlike its model as one sensor sees it, and by how much.
///
/// An episode opens with a change, and lasts for as long as the twin needs extra process noise to
/// keep up with the readings. That need not end: a twin may have no parameter that explains it.
class Episode {
 public:
  /// This many readings in a row that need no extra noise end an episode.
  static constexpr int kQuietReadings = 40;

  enum class Change {
    none,
    relapse,  ///< Of the open episode, or of the last one lingering or creeping back.
    fresh,
  };

  /// Takes a reading that is about to be fused. `sd` is its innovation's, before any extra noise,
  /// and `jumped` says that the gate has already found a change.
  Change add(Time time, double innovation, double sd, bool jumped);

  /// What is left of an innovation once the recent bias is allowed for.
  double unexplained(double innovation) const;

  /// Whether the readings are already moving to the side of this innovation.
  bool suspects(double innovation) const { return detector_.suspects(innovation); }

  /// The variance to add to the sensor's variable before the reading just added is fused.
  double extra_variance() const { return extra_variance_; }

  /// How often the error has come back in this episode, up to a few times.
  int relapses() const { return relapses_; }

  /// False once the sensor has fallen silent, since it could then never end the episode.
  bool is_open(Time now) const;

  void serialise(Archive& archive);

 private:
  static constexpr int kLongAgo = 1000;

  bool open() const { return quiet_ < kQuietReadings; }
  bool creeps_back() const;
  bool lingers(double innovation) const;
  Change begin(double innovation, bool relapse);

  Cusum detector_;
  Time last_{};
  Duration gap_{};
  double bias_ = 0;      ///< The mean of the latest innovations, in an open episode.
  double averaged_ = 0;  ///< How many that is.
  double side_ = 0;      ///< The sum of the biases that called for extra noise.
  double extra_variance_ = 0;
  int quiet_ = kLongAgo;  ///< Readings since the last that did.
  int relapses_ = 0;
};

}  // namespace twind::estimation
