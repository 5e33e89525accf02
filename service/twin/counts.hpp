#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace twind::service {

/// What became of the traffic. A sample is one reading of one signal.
struct Counts {
  std::int64_t messages = 0;
  std::int64_t malformed = 0;
  std::int64_t rollbacks = 0;  ///< Messages that missed the buffer, and were corrected for.
  std::int64_t gated = 0;      ///< Accepted, but not believed by the filter.
  std::int64_t late = 0;       ///< Results published after their deadline.
  std::int64_t dropped = 0;    ///< Results not published, for missing their deadline.
  std::int64_t retired = 0;    ///< Twins let go after a long silence.

  std::int64_t requests = 0;
  std::int64_t requests_refused = 0;  ///< For coming too fast.

  std::int64_t forecasts = 0;            ///< Finished and delivered.
  std::int64_t forecasts_refused = 0;    ///< For a full queue.
  std::int64_t forecasts_failed = 0;     ///< Past their deadline, or their limit of work.
  std::int64_t forecasts_cancelled = 0;  ///< Since nobody waited for them any more.
  std::int64_t forecasts_skipped = 0;    ///< Recurring ones, as the one before was not finished.

  // Every sample ends in exactly one of these.
  std::int64_t accepted = 0;
  std::int64_t duplicate = 0;
  std::int64_t too_late = 0;
  std::int64_t future = 0;
  std::int64_t missing = 0;
  std::int64_t retained = 0;
  std::int64_t overflow = 0;

  std::int64_t samples = 0;

  using Named = std::pair<std::string_view, std::int64_t>;

  /// Those that add up to `samples`.
  std::array<Named, 7> of_samples() const {
    return {{{"accepted", accepted},
             {"duplicate", duplicate},
             {"too_late", too_late},
             {"future", future},
             {"missing", missing},
             {"retained", retained},
             {"overflow", overflow}}};
  }

  /// Adds what became of the samples between two readings of other counts.
  void add_samples(const Counts& before, const Counts& after) {
    for (const auto count :
         {&Counts::samples, &Counts::accepted, &Counts::duplicate, &Counts::too_late,
          &Counts::future, &Counts::missing, &Counts::retained, &Counts::overflow}) {
      this->*count += after.*count - before.*count;
    }
  }

  std::array<Named, 22> named() const {
    return {{{"messages", messages},
             {"malformed", malformed},
             {"samples", samples},
             {"accepted", accepted},
             {"duplicate", duplicate},
             {"too_late", too_late},
             {"future", future},
             {"missing", missing},
             {"retained", retained},
             {"overflow", overflow},
             {"rollbacks", rollbacks},
             {"gated", gated},
             {"late", late},
             {"dropped", dropped},
             {"retired", retired},
             {"requests", requests},
             {"requests_refused", requests_refused},
             {"forecasts", forecasts},
             {"forecasts_refused", forecasts_refused},
             {"forecasts_failed", forecasts_failed},
             {"forecasts_cancelled", forecasts_cancelled},
             {"forecasts_skipped", forecasts_skipped}}};
  }
};

}  // namespace twind::service
