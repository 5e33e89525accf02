#pragma once

#include <algorithm>
#include <cmath>

#include "ingest/logs/log.hpp"
#include "tools/demo/experiment.hpp"

namespace twind::tools::demo {

/// What the true motor did, also while its messages were being lost. Times are from its start.
class Truth {
 public:
  explicit Truth(const Experiment& experiment)
      : log_(ingest::read_log(ingest::InputFile(experiment.truth_file()),
                              {.columns = {"voltage", "speed"}})),
        repeats_(!experiment.options().length) {}

  double voltage(Duration time) const { return log_.columns[0][row(time)]; }

  double speed(Duration time) const {
    const double share = to_seconds(time % kSamplePeriod) / to_seconds(kSamplePeriod);
    return std::lerp(log_.columns[1][row(time)], log_.columns[1][row(time + kSamplePeriod)], share);
  }

 private:
  std::size_t row(Duration time) const {
    if (repeats_ && time > kLeadIn) time = kLeadIn + (time - kLeadIn) % kRound;
    const std::int64_t last = std::ssize(log_.times) - 1;
    return static_cast<std::size_t>(std::clamp<std::int64_t>(time / kSamplePeriod, 0, last));
  }

  ingest::Log log_;
  bool repeats_;
};

}  // namespace twind::tools::demo
