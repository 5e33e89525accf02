#pragma once

#include <chrono>
#include <cstdio>
#include <optional>
#include <string>
#include <string_view>

#include "sim_core/base/time.hpp"

namespace twind::tools {

/// One line on a terminal that shows how far a long job has come, and is wiped when the job ends.
/// A short job, or one whose stderr is a file or a pipe, writes nothing.
class Progress {
 public:
  /// How long a job runs before the line appears.
  static constexpr Duration kPatience = std::chrono::milliseconds(500);

  explicit Progress(std::string_view label, std::FILE* stream = stderr,
                    Duration patience = kPatience);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  /// `fraction` runs from 0 to 1; leave it out if the total is unknown. Cheap enough to call for
  /// every row: at most one reading of the clock, and ten redraws a second.
  void update(std::optional<double> fraction = std::nullopt);

  /// Wipes the line, so that other output starts on a clean one. A later update draws it again.
  void wipe();

 private:
  std::string label_;
  std::FILE* stream_;
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point next_draw_;
};

/// The text that Progress draws, in fewer than `columns` columns so that it never wraps:
/// "Estimating  [=====               ]  25%  0:06 left", or "Estimating  0:02 elapsed".
std::string progress_line(std::string_view label, std::optional<double> fraction, Duration elapsed,
                          int columns);

}  // namespace twind::tools
