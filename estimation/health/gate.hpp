#pragma once

#include <array>

#include "estimation/health/repeats.hpp"

namespace twind::estimation {

/// Decides which readings of one sensor to believe. Far from the prediction, it tells three things
/// apart: a wild reading, which stands alone; a real change, whose readings follow a course of
/// their own; and a stuck probe, which repeats itself exactly.
class Gate {
 public:
  enum class Ruling { fuse, refuse, lock_on };
  enum class Fault { none, stuck, erratic, impossible };

  static constexpr int kRefusalsToLockOn = 4;
  static constexpr int kRepeatsOfAStuckProbe = 5;
  static constexpr int kRefusalsOfAnErraticProbe = 20;

  struct Reading {
    double value = 0;
    double innovation = 0;
    double noise = 0;         ///< The sensor's sd.
    double width = 0;         ///< The most that the innovation may be.
    bool impossible = false;  ///< The variable cannot have such a value.
    bool saturated = false;   ///< It is an end of the sensor's `range`, and bound to repeat.
    bool at_rest = false;     ///< It is 0 or a bound, where noise may cease, and the twin agrees.
  };

  Ruling judge(const Reading& reading, const Repeats& repeats);

  /// How many readings in a row have been refused, up to a thousand.
  int refusals() const { return run_.length; }

  /// Another sensor of the same variable agrees with the twin, and would not if the twin were
  /// wrong by more than `tolerance`. Refused readings further off than that show no real change.
  void contradict(double tolerance);

  /// Whether the latest readings were refused, and follow a course that contradict() could end.
  bool dissents() const { return run_.course > 0; }

  Fault fault() const { return fault_; }

  void serialise(Archive& archive);

 private:
  /// The readings refused since the last one that was believed.
  struct Run {
    int length = 0;
    int repeats = 0;       ///< How many of the latest have one value.
    int course = 0;        ///< How many of the latest lie on one smooth course.
    int breaks = 0;        ///< How often a course has ended.
    bool flicker = false;  ///< A quantised sensor last moved by as little as noise moves it.
    double stuck_at = kNoValue;
    std::array<double, 2> innovations{};  ///< Newest first.
  };

  void extend_run(const Reading& reading, const Repeats& repeats);
  bool shows_a_change(const Reading& reading, const Repeats& repeats) const;

  Run run_;
  double last_value_ = kNoValue;
  Fault fault_ = Fault::none;
  bool quantised_ = false;  ///< Readings that were believed have repeated exactly.
};

}  // namespace twind::estimation
