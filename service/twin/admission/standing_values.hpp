#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "service/twin/usual_gap.hpp"
#include "sim_core/kernel/sample.hpp"

namespace twind::service {

/// Sensors that report by exception. Their silence says that the last value still holds, and the
/// filter has to be told so: it would follow its model, or go on refusing a step that came once.
class StandingValues {
 public:
  /// `time` is where the sensor's newest sample stands on the timeline.
  void hear(const ingest::Reading& reading, Time time, Time arrival);

  bool empty() const { return signals_.empty(); }

  /// Nothing stands until the next reading.
  void drop(std::uint32_t signal);

  /// Adds the repeats that are due by `now`, but for those stamped before `edge`.
  void repeat(Time now, Time edge, std::vector<Sample>& samples);

 private:
  struct Standing {
    double value = 0;
    Time written = kDawn;  ///< Its stamp, as it came.
    Time time{}, arrival{};
    Time due = kNever;
    UsualGap gap{};
  };

  std::map<std::uint32_t, Standing> signals_;
};

}  // namespace twind::service
