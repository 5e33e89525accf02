#pragma once

#include <cmath>

#include "sim_core/base/random.hpp"
#include "sim_core/kernel/branch.hpp"
#include "sim_core/kernel/calendar.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind {

/// A kind of state with no equations: a kiln that fires batches of random length by its own
/// events. An input sets the mean length and starts the batch again. `memory` depends on the
/// order of everything that has happened, so any slip in a replay shows.
class ToyKiln : public CopyableState<ToyKiln> {
 public:
  explicit ToyKiln(long* work = nullptr) : work_(work) {}

  void advance(Time until, Notices& notices) override {
    calendar_.run(until, [&](const auto& event) {
      remember(++batches_);
      notices.push_back({event.time, NoticeKind::model, "fired", ""});
      load(event.time);
    });
  }

  void land(Time /*time*/, Notices& /*notices*/) override {}

  Verdict take(const Sample& sample, Notices& /*notices*/) override {
    remember(sample.value + sample.signal);
    if (sample.kind == SampleKind::input) {
      mean_ = sample.value;
      calendar_.cancel(Kind::fired, 0);
      load(sample.time);
    }
    return {};
  }

  void report(Report& report) const override { report.values = {batches_, memory_}; }

  std::unique_ptr<Branch> branch(const ForecastSpec& /*forecast_spec*/) const override {
    return nullptr;
  }

 private:
  enum class Kind { fired };

  void load(Time time) {
    calendar_.schedule({time + from_seconds(mean_ * random_.uniform(0.5, 1.5)), Kind::fired});
  }

  void remember(double what) {
    memory_ = std::fmod(memory_ * 31 + what, 1e6);
    if (work_ != nullptr) ++*work_;
  }

  long* work_;
  Calendar<Kind> calendar_;
  Random random_{7};
  double mean_ = 1, batches_ = 0, memory_ = 0;
};

}  // namespace twind
