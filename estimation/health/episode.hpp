#pragma once

#include "estimation/health/cusum.hpp"
#include "sim_core/base/time.hpp"

namespace twind::estimation {

/// The changes of the asset as one sensor sees them, and which of them belong together.
class Episode {
 public:
  enum class Change {
    none,
    fresh,
    relapse,   ///< What was done about the last one was not enough.
    recovery,  ///< The asset is going back to its model.
    settled,   ///< The twin has had time to size the last one.
    overshot,  ///< So it has, and what looked like a recovery has gone far past the model.
  };

  struct Reading {
    Time time{};
    double innovation = 0, sd = 0;
    double standing = 0;  ///< What the twin already adds to its model's prediction.
    bool jumped = false;  ///< The gate has found a change.
  };

  /// Takes a reading that is about to be fused.
  Change add(const Reading& reading);

  /// The last change was no news, and the next will be.
  void dismiss();

  /// How far beyond the gate an innovation may be, as the change that was just found may go on.
  double allowance(double innovation) const;

  /// Whether the readings may be those of a change that has not been found yet.
  bool suspects() const { return !open() && detector_.suspects(); }
  bool suspects(double innovation) const { return detector_.suspects(innovation); }

  /// How many of the latest innovations tell as much as one independent reading.
  double stretch() const { return detector_.stretch(); }

  /// How often the error has come back in this episode, up to a few times.
  int relapses() const { return relapses_; }

  /// Whether the last change was too sudden for the gate.
  bool jumped() const { return jumped_; }

  bool is_recovery() const { return recovering_; }

  /// Whether changes have come so often of late that they are how the asset is.
  bool recurs() const;

  /// Whether a change that another sensor has just found is part of this one's last. False once the
  /// sensor has fallen silent, since it could then never end the episode.
  bool includes(const Episode& other) const;

  void serialise(Archive& archive);

 private:
  /// This many readings with no alarm end an episode, unless its error creeps back within more.
  static constexpr int kQuietReadings = 40;
  static constexpr int kLongAgo = 1000;

  bool open() const { return quiet_ < kQuietReadings; }
  Change begin(const Reading& reading, Cusum::Alarm alarm);

  Cusum detector_;
  Time last_{};
  Duration gap_{};
  double side_ = 0;       ///< Of the change that was last announced, while it stands.
  double size_ = 0;       ///< The innovation at the last alarm.
  double changes_ = 0;    ///< A fading count of them.
  int quiet_ = kLongAgo;  ///< Readings since the last alarm.
  int relapses_ = 0;
  bool recovering_ = false, jumped_ = false, crept_ = false;
};

}  // namespace twind::estimation
