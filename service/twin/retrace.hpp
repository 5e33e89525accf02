#pragma once

#include "service/twin/snapshot.hpp"
#include "service/twin/twin_spec.hpp"
#include "sim_core/kernel/timeline.hpp"

namespace twind::service {

/// Rows of a twin's past as users are to see them, worked out by a Trace. It shares nothing that
/// changes with the twin.
class Retrace {
 public:
  /// `times` are as for Timeline::trace.
  Retrace(const TwinSpec& spec, const Timeline& timeline, std::vector<Time> times)
      : spec_(spec.shared_from_this()), trace_(timeline.trace(std::move(times))) {}

  /// As Trace::run. It also pauses once `rows` has that many.
  void run(std::size_t most_rows = SIZE_MAX);

  bool done() const { return trace_.done(); }
  std::size_t samples() const { return trace_.samples(); }

  PastRows rows;  ///< Those made so far, unless they were taken.

 private:
  std::shared_ptr<const TwinSpec> spec_;  ///< A reload may have let go of it meanwhile.
  Trace trace_;
};

}  // namespace twind::service
