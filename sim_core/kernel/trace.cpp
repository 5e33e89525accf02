#include "sim_core/kernel/trace.hpp"

#include "sim_core/base/time_slice.hpp"

namespace twind {

void Trace::run(const Visitor& visit) {
  while (!done()) {
    TimeSlice::interruption_point(kOperationsOfASmallStep);
    Notices unused;
    const Time time = times_[next_time_];
    if (next_sample_ < samples_.size() && samples_[next_sample_].time <= time) {
      feed(*state_, samples_[next_sample_++], unused);
    } else {
      state_->advance(time, unused);
      landed_ ? landed_->assign(*state_) : void(landed_ = state_->clone());
      landed_->land(time, unused);
      ++next_time_;
      if (!visit(time, *landed_)) return;
    }
    if (TimeSlice::is_over()) return;
  }
}

}  // namespace twind
