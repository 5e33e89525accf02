#pragma once

#include <chrono>

namespace twind::ingest {

/// Keeps one kind of trouble from filling the log.
class LogThrottle {
 public:
  /// True the first time, and then at most twice a minute.
  bool is_due() {
    const auto now = std::chrono::steady_clock::now();
    if (now < quiet_until_) return false;
    quiet_until_ = now + kQuietTime;
    return true;
  }

 private:
  static constexpr std::chrono::seconds kQuietTime{30};
  std::chrono::steady_clock::time_point quiet_until_{};
};

}  // namespace twind::ingest
