#pragma once

#include <algorithm>
#include <optional>

#include "sim_core/base/time.hpp"

namespace twind {
class Archive;
}  // namespace twind

namespace twind::service {

/// Whether an alarm is active. It changes only once the reason has lasted.
class Latch {
 public:
  bool active() const { return active_; }

  /// Whether the latest judge() could tell. False before the first.
  bool judged() const { return judged_; }

  /// When it will change if the reason lasts; kNever if there is no reason.
  Time due() const { return due_; }

  /// `reason` says whether to change, and is empty if that cannot be told. Returns whether it did.
  bool judge(Time now, std::optional<bool> reason, Duration wait) {
    judged_ = reason.has_value();
    if (!reason) return false;
    due_ = *reason ? std::min(due_, now + wait) : kNever;
    if (now < due_) return false;
    active_ = !active_;
    due_ = kNever;
    return true;
  }

  void serialise(Archive& archive);

 private:
  bool active_ = false;
  bool judged_ = false;
  Time due_ = kNever;
};

}  // namespace twind::service
