#include "estimation/health/gate.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind::estimation {
namespace {

// In sd of a reading: about three sd of a first difference, and four of a second.
constexpr double kNoiseInAStep = 4;
constexpr double kNoiseInABend = 10;
constexpr double kQuantaInAStep = 1.5;

// A sensor with no noise, such as a counter, that has stood this long at a value may well be right.
constexpr int kRepeatsAtRest = 20;

// A smooth course may also bend by this share of its distance from the prediction.
constexpr double kBend = 0.3;

// One jump breaks a course twice. Readings that jump more often line up by chance now and then,
// so they must hold their course for longer.
constexpr int kBreaksOfOneJump = 2;
constexpr int kLongCourse = 8;

// Beyond this a reading is no measurement, and its square would swamp the arithmetic.
constexpr double kMostInnovation = 1e60;

constexpr int kMostCounted = 1000;

void count(int& counter) { counter = std::min(counter + 1, kMostCounted); }

}  // namespace

Gate::Ruling Gate::judge(const Reading& reading, const Repeats& repeats) {
  // The gate widens while nothing is fused, and would in the end reach any stuck value.
  const bool was_refused = (repeats.run() > 0 && run_.length > 0) || reading.value == run_.stuck_at;
  const bool is_stale = !reading.saturated && !reading.at_rest && !repeats.is_vouched_for() &&
                        (was_refused || repeats.is_frozen());
  Ruling ruling = Ruling::fuse;
  if (is_stale || reading.impossible || !(std::abs(reading.innovation) <= reading.width)) {
    extend_run(reading, repeats);
    ruling = shows_a_change(reading, repeats) ? Ruling::lock_on : Ruling::refuse;
  }
  last_value_ = reading.value;

  if (ruling != Ruling::refuse) {
    quantised_ = quantised_ || repeats.run() > 0;
    run_ = {};
    fault_ = Fault::none;
  } else if (reading.impossible) {
    if (fault_ == Fault::none && run_.length >= kRepeatsOfAStuckProbe) fault_ = Fault::impossible;
  } else if (run_.repeats >= kRepeatsOfAStuckProbe || repeats.is_frozen()) {
    run_.stuck_at = reading.value;
    if (fault_ == Fault::none) fault_ = Fault::stuck;
  } else if (run_.length >= kRefusalsOfAnErraticProbe && fault_ == Fault::none) {
    fault_ = Fault::erratic;
  }
  return ruling;
}

void Gate::contradict(double tolerance) {
  if (std::abs(run_.innovations[0]) > tolerance) run_.course = 0;
}

void Gate::extend_run(const Reading& reading, const Repeats& repeats) {
  const double now = reading.innovation;
  const auto [last, before] = run_.innovations;
  const double size = std::max({std::abs(now), std::abs(last), std::abs(before)});
  const bool one_side = now * last > 0;
  const bool bends =
      std::abs(now - 2 * last + before) > std::max(kNoiseInABend * reading.noise, kBend * size);
  if (run_.length > 0 && (!one_side || (run_.course >= 2 && bends))) {
    count(run_.breaks);
    run_.course = one_side ? 1 : 0;
    run_.flicker = false;
  }
  const double step = std::abs(reading.value - last_value_);
  if (step != 0 || reading.saturated || repeats.is_vouched_for()) {
    const double usual =
        std::max(kNoiseInAStep * reading.noise, kQuantaInAStep * repeats.quantum());
    // One that has stood, and then moves on by as much again, is a coarse one and not stuck.
    const bool steps_on =
        run_.repeats > 1 && step <= std::max(usual, kQuantaInAStep * std::abs(last));
    run_.flicker = run_.course > 0 && (steps_on || (quantised_ && step <= usual));
    // A spell of being stuck is no part of the course that follows it.
    if (run_.repeats >= kRepeatsOfAStuckProbe && !run_.flicker) run_.course = 0;
    run_.repeats = 0;
  }
  run_.innovations = {now, last};
  count(run_.length);
  count(run_.repeats);
  count(run_.course);
}

bool Gate::shows_a_change(const Reading& reading, const Repeats& repeats) const {
  if (reading.impossible || !(std::abs(reading.innovation) < kMostInnovation)) return false;
  if (reading.value == run_.stuck_at || repeats.is_frozen()) {
    return run_.repeats >= kRepeatsAtRest && run_.course > 0 &&
           repeats.may_be_at_rest(kNoiseInAStep * reading.noise);
  }
  const bool alive = run_.repeats == 1 || run_.flicker;
  const int course = run_.breaks <= kBreaksOfOneJump ? kRefusalsToLockOn : kLongCourse;
  return alive && run_.course >= course;
}

void Gate::serialise(Archive& archive) {
  archive.serialise("fault", fault_, std::array{"none", "stuck", "erratic", "impossible"});
  archive.serialise("last_value", last_value_);
  archive.serialise("quantised", quantised_);
  archive.serialise("length", run_.length);
  archive.serialise("repeats", run_.repeats);
  archive.serialise("course", run_.course);
  archive.serialise("breaks", run_.breaks);
  archive.serialise("flicker", run_.flicker);
  archive.serialise("stuck_at", run_.stuck_at);
  archive.serialise("innovations", std::span<double>(run_.innovations));
}

}  // namespace twind::estimation
