#include "estimation/health/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// The shares are of about this many readings, and of this many changes.
constexpr int kReadingsShared = 200;
constexpr int kChangesShared = 16;
constexpr int kLongestRun = 1'000'000;

// A live sensor that has stood still moves on by one step, which is always the same to within this
// factor, or by little more than its noise.
constexpr double kUnevenSteps = 1.25;
constexpr double kNoiseOfALeap = 4;

// A run of resent values may be this many times as long as the longest of late. Until the value
// has ever changed, it may be this long.
constexpr double kRunsOfAResend = 3;
constexpr int kFirstResends = 30;

// White noise goes back at two changes of three.
constexpr double kFlickerOfNoise = 0.3;

// Frozen is a run of at least this many that has less than this chance, at twice the usual odds.
constexpr int kShortestFreeze = 4;
constexpr double kChanceOfAFreeze = 1e-8;
constexpr double kMostChanceOfARepeat = 0.7;

}  // namespace

void Repeats::hear(const Reading& reading) {
  const double step = reading.value - std::exchange(value_, reading.value);
  surprise_ = reading.innovation - std::exchange(residual_, reading.innovation);
  if (step == 0) {
    run_ = std::min(run_ + 1, kLongestRun);
    moved_ -= surprise_;
    return;
  }
  if (std::isfinite(step)) note_change(reading, step);
  run_ = 0;
  moved_ = 0;
  // A sensor whose steps have dwindled to its finest is about to come to rest.
  chance_ =
      std::max(2 * (share_ + 1.0 / (readings_ + 1)), usual_step_ > 0 ? finest_ / usual_step_ : 1);
}

void Repeats::note_change(const Reading& reading, double step) {
  const double size = std::abs(step);
  const double ratio = std::max(size / std::abs(step_), std::abs(step_) / size);
  const bool leaps =
      (changes_ > 0 && ratio > kUnevenSteps) ||
      (reading.noise_is_stated && size > kNoiseOfALeap * reading.noise && ratio > 1 + 1e-6);
  const bool resent = run_ > 0 && leaps && (changes_ > 0 || reading.inside_gate);
  const bool flickers =
      step * step_ < 0 && std::abs(step - surprise_) < size && reading.inside_gate;
  changes_ = std::min(changes_ + 1, kChangesShared);
  resending_ += ((resent ? 1 : 0) - resending_) / changes_;
  flicker_ += ((flickers ? 1 : 0) - flicker_) / changes_;
  flickers_ = std::min(flickers_ + (flickers ? 1 : 0), 2);
  longest_ = std::max<double>(run_, longest_ * (1 - 1.0 / kChangesShared));
  step_ = step;
  finest_ = finest_ == 0 ? size : std::min(finest_, size);
  usual_step_ = usual_step_ == 0 ? size : std::sqrt(usual_step_) * std::sqrt(size);
}

void Repeats::believe(double residual) {
  residual_ = residual;
  const double size = std::abs(value_ - std::exchange(believed_, value_));
  if (std::isnan(size)) return;
  readings_ = std::min(readings_ + 1, kReadingsShared);
  share_ += ((size == 0 ? 1 : 0) - share_) / readings_;
  if (share_ < 1e-9) share_ = 0;
  if (size == 0) return;
  believed_changes_ = std::min(believed_changes_ + 1, 2);
  quantum_ = quantum_ == 0 ? size : std::min(kUnevenSteps * quantum_, size);
}

bool Repeats::is_resent(double noise) const {
  if (run_ == 0) return false;
  if (changes_ == 0) return run_ <= kFirstResends && std::abs(moved_) > noise;
  return resends() && run_ <= kRunsOfAResend * (longest_ + 1);
}

bool Repeats::is_frozen() const {
  return run_ >= kShortestFreeze && flicker_ > kFlickerOfNoise && chance_ < kMostChanceOfARepeat &&
         std::pow(chance_, run_) < kChanceOfAFreeze;
}

bool Repeats::may_be_at_rest(double tolerance) const {
  return flickers_ < 2 && (value_ == 0 || std::abs(moved_) <= tolerance);
}

bool Repeats::is_coarse() const { return share_ > 0.5 && quantum_ > 0 && !resends(); }

double Repeats::rounding() const { return is_coarse() ? quantum_ / std::sqrt(12.0) : 0; }

void Repeats::serialise(Archive& archive) {
  archive.serialise("value", value_);
  archive.serialise("believed", believed_);
  archive.serialise("residual", residual_);
  archive.serialise("moved", moved_);
  archive.serialise("step", step_);
  archive.serialise("quantum", quantum_);
  archive.serialise("finest", finest_);
  archive.serialise("usual_step", usual_step_);
  archive.serialise("longest", longest_);
  archive.serialise("share", share_);
  archive.serialise("chance", chance_);
  archive.serialise("flicker", flicker_);
  archive.serialise("resending", resending_);
  archive.serialise("run", run_);
  archive.serialise("readings", readings_);
  archive.serialise("changes", changes_);
  archive.serialise("believed_changes", believed_changes_);
  archive.serialise("flickers", flickers_);
}

}  // namespace twind::estimation
