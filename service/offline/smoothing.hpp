#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "service/offline/pass.hpp"

namespace twind::service {

/// Puts in each row of a pass what the whole log says of it.
class Smoothing final : public Observer {
 public:
  /// Does all the work. `on_progress` hears of the share that is done, on the caller's thread.
  /// Throws InputError for a twin that has no filter, or a log that is too long.
  Smoothing(const TwinSpec& spec, const History& history,
            const std::function<void(double)>& on_progress);

  void revise(std::uint32_t twin, Report& report) override;

 private:
  std::vector<std::deque<double>> twins_;  ///< The values and then the sds of each row to come.
};

}  // namespace twind::service
