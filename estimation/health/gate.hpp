#pragma once

#include <array>

#include "sim_core/kernel/state.hpp"

namespace twind::estimation {

/// Decides which readings of one sensor to believe. Far from the prediction, it tells three things
/// apart: a wild reading, which stands alone; a real change, whose readings follow a course of
/// their own; and a stuck probe, which repeats itself exactly.
class Gate {
 public:
  enum class Ruling { fuse, refuse, lock_on };
  enum class Fault { none, stuck, erratic };

  static constexpr int kRefusalsToLockOn = 4;
  static constexpr int kRepeatsOfAStuckProbe = 5;
  static constexpr int kRefusalsOfAnErraticProbe = 20;

  struct Reading {
    double value = 0;
    double innovation = 0;
    double noise = 0;        ///< The sensor's sd.
    double unexplained = 0;  ///< The innovation, less any bias that is allowed for.
    double width = 0;        ///< The most that that may be.
  };

  Ruling judge(const Reading& reading);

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

  void extend_run(const Reading& reading);
  bool shows_a_change() const;

  Run run_;
  double last_value_ = kNoValue;
  Fault fault_ = Fault::none;
  bool quantised_ = false;  ///< Readings that were believed have repeated exactly.
};

}  // namespace twind::estimation
