// The part of EventLocator that keeps the past, and sees that a step reads it well.

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/dynamics/events/event_locator.hpp"
#include "sim_core/dynamics/solvers/step_control.hpp"

namespace twind {
namespace {

// A change of this share of a value, from one piece to the next, is a jump.
constexpr double kLeastJump = 1e-9;

// A delay is tiny once the error would allow steps this many times as long. Steps then pass it,
// reading the last piece beyond its end, and that guess is held to the tolerance.
constexpr double kTinyDelay = 4;

// The solver's own dense output is about this much less exact than the ends of its steps.
constexpr double kDenseSlack = 10;

// A cubic that misses by this share of its range has a jump in it, and would only ring.
constexpr double kRough = 0.05;

/// The error for which StepControl retries with a little less than this share of the step.
double error_to_keep(double share) { return std::max(std::pow(share, -4), 1.001); }

}  // namespace

// An output may read another's jump with no delay, so the news can take a round for each buffer.
void EventLocator::note_jumps(Context& context) {
  if (remembered_.empty()) return;
  Past& past = context.past;
  const Duration now = context.time - context.start;
  const double wanted = registers_[model_->history_node()];
  bool changed = std::isfinite(wanted) && from_seconds(wanted) > past.kept;
  if (changed) past.kept = from_seconds(wanted);
  for (std::size_t round = 0; round <= remembered_.size(); ++round) {
    for (std::size_t i = 0; i < remembered_.size(); ++i) {
      const double value = registers_[crossings_->remembered[i]];
      if (std::abs(value - past.buffers[i].value(to_seconds(now))) > kLeastJump * std::abs(value)) {
        past.buffers[i].add({now, {value}, true});
        changed = true;
      }
    }
    if (!std::exchange(changed, false)) break;
    look(context);
  }
  for (DelayBuffer& buffer : past.buffers)
    buffer.forget(now - past.kept - std::chrono::microseconds(1));
}

// Stops a nanosecond short of a jump, which is then crossed in a step of kShortestStep.
Duration EventLocator::room_for_delays(const Context& context) {
  look(context);
  Duration room = kLongestDuration;
  for (const auto& [value, when_node, pace_node, buffer] : crossings_->delays) {
    const double when = registers_[when_node], pace = registers_[pace_node];
    if (!std::isfinite(registers_[value]) || !(std::abs(pace) > 0)) continue;
    const double until_new = (registers_[model_->time_node()] - when) / pace;
    if (until_new * kTinyDelay >= to_seconds(context.step)) {
      room = std::min(room, from_seconds(until_new) - kShortestStep);
    }
    const Duration mark = context.past.buffers[buffer].landmark(from_seconds(when), pace < 0);
    if (mark == Duration::max()) continue;
    room = std::min(room, from_seconds((to_seconds(mark) - 0.5e-9 - when) / pace - 0.5e-9));
  }
  return std::max(room, kShortestStep);
}

double EventLocator::delay_error(const Context& context, Duration length,
                                 const Tolerance& tolerance) const {
  double largest = 0;
  for (const double state : std::span(context.values).subspan(model_->first_state())) {
    largest = std::max(largest, std::abs(state));
  }
  const auto allowed = [&](std::size_t buffer, const Cubic& cubic) {
    const std::size_t variable = model_->remembered()[buffer];
    const bool is_state = model_->variable(variable).role == Role::state;
    const double floor = is_state ? tolerance.floor(variable - model_->first_state()) : 0;
    return kDenseSlack * (floor + tolerance.relative * cubic.size) + 1e-12 * largest + 1e-300;
  };

  double error = 0;
  for (std::size_t i = 0; i < remembered_.size(); ++i) {
    const Cubic cubic(remembered_[i]);
    error = std::max(error, cubic.misfit / allowed(i, cubic));
  }
  const double now = to_seconds(context.time - context.start);
  for (std::size_t i = 0; i < whens_.size(); ++i) {
    const std::size_t buffer = crossings_->delays[i].buffer;
    const Cubic cubic(remembered_[buffer]);
    const double first = whens_[i][0];
    for (std::size_t at = 1; at < whens_[i].size() && std::isfinite(recalled_[i][0]); ++at) {
      const double when = whens_[i][at];
      if (!std::isfinite(recalled_[i][at])) continue;
      if (when > now) {
        const double miss = recalled_[i][at] - cubic((when - now) / to_seconds(length));
        error = std::max(error, std::abs(miss) / allowed(buffer, cubic));
      }
      // A delay that varies can pass a landmark sooner than its pace foretold.
      const bool backwards = when < first;
      const Duration mark = context.past.buffers[buffer].landmark(from_seconds(first), backwards);
      if (mark == Duration::max() || (from_seconds(when) < mark) != backwards) continue;
      const double share = (to_seconds(mark) - first) / (when - first) * Cubic::kFractions[at];
      error = std::max(error, error_to_keep(share));
    }
  }
  return error;
}

void EventLocator::record(Context& context, Duration length) const {
  const double rate = 1 / to_seconds(length);
  for (std::size_t i = 0; i < remembered_.size(); ++i) {
    const Cubic cubic(remembered_[i]);
    const auto& c = cubic.powers;
    DelayBuffer::Piece piece{context.time - context.start, {c[0]}};
    if (cubic.misfit <= kRough * cubic.range) {
      piece.powers = {c[0], c[1] * rate, c[2] * rate * rate, c[3] * rate * rate * rate};
      // Over so short a time, the higher powers are only rounding.
      if (length == kShortestStep) piece.powers = {c[0], (cubic(1) - c[0]) * rate};
    }
    context.past.buffers[i].add(piece);
  }
}

}  // namespace twind
