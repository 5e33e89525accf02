#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim_core/kernel/state.hpp"

namespace twind {

/// A stretch of a timeline's past, to be gone through again. It has its own copies, so it can run
/// on any thread, a little at a time.
class Trace {
 public:
  /// Returns whether to go on.
  using Visitor = std::function<bool(Time, const State&)>;

  /// `samples` are all that follow `start`, up to the last of `times`. Both ascend.
  Trace(std::unique_ptr<State> start, std::vector<Sample> samples, std::vector<Time> times)
      : state_(std::move(start)), samples_(std::move(samples)), times_(std::move(times)) {}

  /// Shows the state at each time that is left, until `visit` or the thread's TimeSlice calls a
  /// pause. After Interrupted it is of no further use.
  void run(const Visitor& visit);

  bool done() const { return next_time_ == times_.size(); }
  std::size_t samples() const { return samples_.size(); }

 private:
  std::unique_ptr<State> state_, landed_;
  std::vector<Sample> samples_;
  std::vector<Time> times_;
  std::size_t next_sample_ = 0, next_time_ = 0;
};

}  // namespace twind
