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
};

/// As published in an event's `event` field, and as stored.
inline constexpr std::array kNoticeWords{
    "dropout", "recovered", "mismatch", "sensor_fault", "reset", "clock",    "overrun",
    "behind",  "caught_up", "alarm",    "cleared",      "model", "retracted"};

constexpr std::string_view name_of(NoticeKind kind) {
  return kNoticeWords.at(static_cast<std::size_t>(kind));
}

/// Something a user should hear of. Users call it an event; here that word is the calendar's.
struct Notice {
  Time time{};
  NoticeKind kind = NoticeKind::model;
  std::string subject{};  ///< The signal, alarm or equation that it is about.
  std::string message{};
  std::optional<NoticeKind>
      undoes{};  ///< Of a retraction, which has that notice's time and subject.

  bool operator==(const Notice&) const = default;
};

using Notices = std::vector<Notice>;

}  // namespace twind
