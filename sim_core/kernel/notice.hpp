#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind {

enum class NoticeKind {
  dropout,
  recovered,
  mismatch,
  sensor_fault,
  reset,
  clock,
  overrun,
  behind,
  caught_up,
  alarm,
  cleared,
  model,
  retracted,
  diagnosis,
  failed,
  repaired,
};

/// As published in an event's `event` field, and as stored.
inline constexpr std::array kNoticeWords{"dropout",   "recovered", "mismatch", "sensor_fault",
                                         "reset",     "clock",     "overrun",  "behind",
                                         "caught_up", "alarm",     "cleared",  "model",
                                         "retracted", "diagnosis", "failed",   "repaired"};

constexpr std::string_view name_of(NoticeKind kind) {
  return kNoticeWords.at(static_cast<std::size_t>(kind));
}

/// One explanation of a mismatch.
struct Cause {
  /// What it takes to have changed: a parameter, or a signal's offset or gain.
  struct Change {
    double from = 0, to = 0, sd = 0;
    Time since{};
    Duration over{};  ///< 0 for a step.

    bool operator==(const Change&) const = default;
  };

  std::string name{};
  double probability = 0;
  std::optional<Change> change{};  ///< Empty for kUnknownCause.

  bool operator==(const Cause&) const = default;
};

inline constexpr std::string_view kUnknownCause = "unknown";

/// Something a user should hear of. Users call it an event; here that word is the calendar's.
struct Notice {
  Time time{};
  NoticeKind kind = NoticeKind::model;
  std::string subject{};  ///< The signal, alarm or equation that it is about.
  std::string message{};
  std::optional<NoticeKind>
      undoes{};                 ///< Of a retraction, which has that notice's time and subject.
  std::vector<Cause> causes{};  ///< Of a diagnosis, the likeliest first.

  bool operator==(const Notice&) const = default;
};

using Notices = std::vector<Notice>;

}  // namespace twind
