#include "sim_core/base/time_slice.hpp"

namespace twind {

void TimeSlice::look(double operations) {
  unmetered_ = 0;
  if (terms_.cancelled != nullptr && *terms_.cancelled) throw Interrupted();
  if (clock_ == nullptr) return;
  const Duration now = clock_();
  if (start_ == Duration::min()) start_ = now;
  used_ = now - start_;
  if (used_ > terms_.limit || operations > terms_.largest) throw Interrupted();
}

}  // namespace twind
