// The part of EventLocator that finds events within a step, and fires them.

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "sim_core/base/text.hpp"
#include "sim_core/dynamics/events/bisection.hpp"
#include "sim_core/dynamics/events/event_locator.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

// Chatter is this many firings in a row, each this soon after the last.
constexpr int kMostHurried = 100;
constexpr Duration kHurry = 2us;

// So are intervals that keep shrinking, down to this. A ball must be caught before its bounce is
// too low to measure in nanoseconds, or it would fall through the floor.
constexpr int kMostQuickened = 3;
constexpr Duration kLastBounce = 10us;

// A step is short enough for a comparison if a cubic gives its gap to this share of its size, or of
// its distance from zero where it turns round.
constexpr double kGapFit = 0.01;
constexpr double kGapRounding = 1e-9;

// A step ends after this many flips of comparisons that set nothing off.
constexpr int kMostFlips = 64;

/// Counts a firing, and tells whether the event has lost touch with time.
bool chatters(Trigger& trigger, Time now) {
  const Duration interval = trigger.fired == kDawn ? kLongestDuration : now - trigger.fired;
  const bool quicker = interval > 0ns && interval < trigger.interval;
  trigger.hurried = interval < kHurry ? std::min(trigger.hurried + 1, kMostHurried) : 0;
  trigger.quickened = quicker ? std::min(trigger.quickened + 1, kMostQuickened) : 0;
  trigger.fired = now;
  trigger.interval = interval;
  return trigger.hurried == kMostHurried ||
         (trigger.quickened == kMostQuickened && interval < kLastBounce);
}

}  // namespace

Failure EventLocator::blame_event(std::size_t event, Failure::Kind kind,
                                  std::string_view what) const {
  const EquationEvent& declared = model_->equation_events()[event];
  return {kind, declared.assignments.empty() ? 0 : declared.assignments.front().variable,
          declared.place.say(fmt::format("at t = {:g} s the event {} {}",
                                         registers_[model_->time_node()], in_quotes(declared.name),
                                         what))};
}

std::optional<Failure> EventLocator::fire(Context& context, std::size_t event, OnEvent on_event) {
  const EquationEvent& declared = model_->equation_events()[event];
  if (chatters(context.triggers[event], context.time)) {
    return blame_event(event, Failure::Kind::too_many_steps,
                       "chatters: it fires again and again with next to no time between; leave a "
                       "gap between the conditions that switch on and off, or let it come to rest");
  }
  load(context);
  run(crossings_->effects[event].program, registers_.data(), &context.past);
  for (const auto& [variable, value] : declared.assignments) {
    if (std::isfinite(registers_[value])) continue;
    return blame_event(event, Failure::Kind::not_finite,
                       explain(model_->graph(), registers_, value));
  }
  on_event(event);
  for (const auto& [variable, value] : declared.assignments) {
    context.values[variable] = registers_[value];
  }
  return std::nullopt;
}

double EventLocator::condition_error() const {
  double error = 0;
  for (std::size_t i = 0; i < gaps_.size(); ++i) {
    const auto [truth, left, right] = crossings_->comparisons[i];
    // A comparison of truths flips only with them, and its gap is all jumps.
    if (is_comparison(model_->graph()[left].operation)) continue;
    const Cubic gap(gaps_[i]);
    double clearance = gap.size;
    for (const double turn : gap.turns()) {
      if (turn > -0.25 && turn < 1.25) clearance = std::min(clearance, std::abs(gap(turn)));
    }
    const double rounding = kGapRounding * (std::abs(registers_[left]) + gap.size) + 1e-300;
    error = std::max(error, gap.misfit / (kGapFit * clearance + rounding));
  }
  return error;
}

/// Between two probes each gap runs one way, so it cannot cross zero and come back unseen.
void EventLocator::choose_probes(Duration length) {
  probes_.assign(1, length);
  const auto add = [&](double fraction) {
    if (fraction > 0 && fraction < 1) {
      probes_.push_back(std::min(from_seconds(fraction * to_seconds(length)), length));
    }
  };
  for (const Cubic::Samples& samples : gaps_) {
    const Cubic gap(samples);
    if (gap.size > 2 * gap.range) continue;  // It stays well clear of zero.
    std::ranges::for_each(gap.turns(), add);
    std::ranges::for_each(Cubic::kFractions, add);
  }
  std::ranges::sort(probes_);
  probes_.erase(std::ranges::unique(probes_).begin(), probes_.end());
}

/// The first comparison in the registers that differs from `truths_`.
std::optional<std::size_t> EventLocator::first_flip() const {
  for (std::size_t i = 0; i < truths_.size(); ++i) {
    if ((registers_[crossings_->comparisons[i].truth] == 1) != (truths_[i] == 1)) return i;
  }
  return std::nullopt;
}

/// Keeps the comparisons in the registers, and arms the events whose conditions are false there.
/// Tells whether any is due.
bool EventLocator::take_truths(Context& context) {
  for (std::size_t i = 0; i < truths_.size(); ++i) {
    truths_[i] = registers_[crossings_->comparisons[i].truth];
  }
  bool due = false;
  for (std::size_t event = 0; event < context.triggers.size(); ++event) {
    const bool holds = registers_[crossings_->conditions[event]] != 0;
    due = due || (holds && !context.triggers[event].holds);
    if (!holds) context.triggers[event].holds = false;
  }
  return due;
}

// A condition changes only where one of its comparisons does, so each flip is found by bisection.
Duration EventLocator::locate(Context& context, const TrialView& trial) {
  const Duration length = trial.length();
  const auto flip_at = [&](Duration ahead) {
    load(context, ahead);
    trial.states_after(ahead, model_->states_in(registers_));
    run(crossings_->program, registers_.data(), &context.past);
    return first_flip();
  };
  choose_probes(length);
  look(context);
  take_truths(context);
  Duration low{};
  int flips = 0;
  for (const Duration probe : probes_) {
    while (low < probe && flip_at(probe)) {
      const Duration high = bisect(low, probe, flip_at);
      const std::optional<std::size_t> flipped = flip_at(high);
      if (take_truths(context)) context.crossing = flipped;
      if (context.crossing || ++flips == kMostFlips) return high;
      low = high;
    }
    low = probe;
  }
  return length;
}

}  // namespace twind
