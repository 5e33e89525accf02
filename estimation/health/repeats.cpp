#include "estimation/health/repeats.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimation/filter/running_mean.hpp"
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
  innovation_step_ = reading.innovation - std::exchange(residual_, reading.innovation);
  is_vouched_for_ = step == 0 && reading.is_vouched_for;
  if (step == 0) {
    if (run_ == 0) chance_ = chance_of_a_repeat();
    run_ = std::min(run_ + 1, kLongestRun);
    moved_ -= innovation_step_;
    left_behind_ = std::abs(moved_) > kNoiseOfALeap * reading.noise;
    return;
  }
  if (std::isfinite(step)) note_change(reading, step);
  run_ = 0;
  moved_ = 0;
}

// A sensor whose steps have dwindled to its finest is about to come to rest.
double Repeats::chance_of_a_repeat() const {
  if (changes_ == 0) return 1;
  return std::max(2 * (share_ + 1.0 / (readings_ + 1)),
                  finest_ / std::max(std::abs(step_), size_before_));
}

bool Repeats::leaps(const Reading& reading, double size) const {
  const double ratio = std::max(size / std::abs(step_), std::abs(step_) / size);
  const bool beyond_noise = reading.noise_is_stated && size > kNoiseOfALeap * reading.noise;
  if (changes_ == 0) return beyond_noise && reading.inside_gate;
  return ratio > (beyond_noise ? 1 + 1e-6 : kUnevenSteps);
}

void Repeats::note_change(const Reading& reading, double step) {
  const double size = std::abs(step);
  const bool resent = run_ > 0 && leaps(reading, size);
  // With noise this is a toss of a coin, so it is worked out with no branch.
  const int flickers = int{step * step_ < 0} & int{std::abs(step - innovation_step_) < size} &
                       int{reading.inside_gate};
  const double weight = next_weight<kChangesShared>(changes_);
  blend(resending_, resent ? 1 : 0, weight);
  blend(flicker_, flickers, weight);
  flickers_ = std::min(flickers_ + flickers, 2);
  blend(longest_, 0, 1.0 / kChangesShared);
  longest_ = std::max<double>(run_, longest_);
  size_before_ = std::abs(std::exchange(step_, step));
  finest_ = finest_ == 0 ? size : std::min(finest_, size);
}

void Repeats::believe(double residual) {
  residual_ = residual;
  const double size = std::abs(value_ - std::exchange(believed_, value_));
  if (std::isnan(size)) return;
  blend(share_, size == 0 ? 1 : 0, next_weight<kReadingsShared>(readings_));
  if (size == 0) return;
  believed_changes_ = std::min(believed_changes_ + 1, 2);
  quantum_ = quantum_ == 0 ? size : std::min(kUnevenSteps * quantum_, size);
}

bool Repeats::is_resent(double noise) const {
  if (run_ == 0 || is_vouched_for_) return false;
  if (changes_ == 0) return run_ <= kFirstResends && std::abs(moved_) > noise;
  return resends() && run_ <= kRunsOfAResend * (longest_ + 1);
}

// Noise hardly shows in the steps of an asset that is on the move.
bool Repeats::is_frozen() const {
  const bool is_noisy = flicker_ > kFlickerOfNoise || (flickers_ >= 2 && left_behind_);
  return run_ >= kShortestFreeze && is_noisy && !is_vouched_for_ &&
         chance_ < kMostChanceOfARepeat && std::pow(chance_, run_) < kChanceOfAFreeze;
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
  archive.serialise("size_before", size_before_);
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
