#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "sim_core/base/time.hpp"

namespace twind {

inline constexpr std::size_t kMostThreads = 256;

/// Fork-join parallel loops. The calling thread takes part, and wakes only as many others as the
/// work is worth. They start when they are first needed. One loop runs at a time.
class ThreadPool {
 public:
  using Work = std::function<void(std::size_t index)>;

  /// `threads` counts the caller's, and is from 1 to kMostThreads.
  explicit ThreadPool(std::size_t threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Calls `work` once for each index below `count`, and returns when all are done. After an
  /// exception no more are started, and that of the lowest index is thrown.
  void parallel_for(std::size_t count, const Work& work);

  /// The same, for a loop that comes again and again, and may be light. `each` is what an index
  /// usually takes, and is brought up to date. The calling thread asks `go_on` after each index of
  /// its own. Returns how many were done: the first so many, and at least one.
  std::size_t parallel_for(std::size_t count, const Work& work, Duration& each,
                           const std::function<bool()>& go_on);

  /// Whether the calling thread is one that some pool has started.
  static bool owns_this_thread();

 private:
  class Team;
  std::unique_ptr<Team> team_;  ///< Null if there is only the caller.
};

}  // namespace twind
