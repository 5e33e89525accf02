#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "sim_core/base/time.hpp"

namespace twind::service {

/// Where recurring forecasts wait for the workers, first come, first served. They wait
/// before they branch, so each starts from a fresh state, and waiting takes next to no memory.
/// A recurring forecast has one turn at a time, which limits the queue.
class ForecastQueue {
 public:
  static constexpr std::size_t kMostCalled = 32;

  /// A turn that has not begun this long after its call holds up no other. It may still begin.
  static constexpr Duration kLongestHeld = std::chrono::seconds(1);

  /// Lasts until its holder lets go of it.
  struct Turn {
    std::function<void()> call;  ///< Has the holder begin soon. It may not use the queue.
    Time called = kNever;
    bool begun = false;  ///< The holder sets it.
  };

  std::shared_ptr<Turn> join(std::function<void()> call);

  /// Calls as many turns as there is room for.
  void run(Time now);

 private:
  std::deque<std::weak_ptr<Turn>> waiting_;
  std::vector<std::weak_ptr<Turn>> called_;
  std::size_t sweep_at_ = kMostCalled;  ///< The length at which ended turns are swept out.
};

}  // namespace twind::service
