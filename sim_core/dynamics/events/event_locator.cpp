#include "sim_core/dynamics/events/event_locator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/equations/compiled/evaluator.hpp"

namespace twind {

Course::Course(std::shared_ptr<const CompiledModel> compiled, OnWarning on_warning)
    : compiled_(std::move(compiled)),
      model_(&compiled_->model()),
      watches_(&compiled_->watches()),
      on_warning_(std::move(on_warning)),
      looks_inside_(!watches_->tracks.empty() || !watches_->conditions.empty()),
      idle_(!looks_inside_ && (model_->range_checks().empty() || !on_warning_)),
      registers_(idle_ ? std::vector<double>() : make_registers(compiled_->graph())),
      tracks_(watches_->tracks.size()),
      gaps_(watches_->comparisons.size()),
      whens_(watches_->delays.size()),
      recalled_(whens_.size()),
      truths_(gaps_.size()) {}

void Course::load(const Motion& motion, Duration ahead) {
  std::ranges::copy(motion.values, registers_.begin());
  const Time time = motion.time + ahead;
  registers_[model_->time_node()] = to_seconds(time - motion.start);
  if (watches_->uses_hour) registers_[model_->hour_node()] = compiled_->hour(time);
}

void Course::look(const Motion& motion) {
  load(motion);
  run(watches_->program, registers_.data(), {&motion.past});
}

void Course::look(const Motion& motion, const TrialView& trial, double fraction) {
  const double ahead = fraction * to_seconds(trial.length());
  load(motion, fraction < 1 ? from_seconds(ahead) : trial.length());
  // A sample for a fit lies between nanoseconds; the end is exactly where the motion will be.
  if (fraction < 1)
    registers_[model_->time_node()] = to_seconds(motion.time - motion.start) + ahead;
  trial.states_at(fraction,
                  std::span(registers_).subspan(model_->first_state(), model_->state_count()));
  run(watches_->program, registers_.data(), {&motion.past});
}

// The loop ends, as `fire` refuses an event that keeps coming back at one instant.
std::optional<Failure> Course::settle_watches(Motion& motion, const OnEvent& on_event) {
  motion.triggers.resize(watches_->conditions.size());
  motion.crossing.reset();
  if (motion.past.tracks.size() != tracks_.size()) {
    load(motion);
    motion.past = steady_past(*compiled_, registers_);
  }
  do {
    look(motion);
    note_jumps(motion);
    if (auto failure = fault()) return failure;
    due_.clear();
    for (std::size_t event = 0; event < motion.triggers.size(); ++event) {
      const bool holds = registers_[watches_->conditions[event]] != 0;
      if (!std::exchange(motion.triggers[event].holds, holds) && holds) due_.push_back(event);
    }
    for (const std::size_t event : due_) {
      if (auto failure = fire(motion, event, on_event)) return failure;
    }
  } while (!due_.empty());
  if (on_warning_) check_ranges();
  return std::nullopt;
}

void Course::check_ranges() {
  for (const RangeCheck& check : model_->range_checks()) {
    if (registers_[check.outside] != 1 || !warned_.insert(check.subject).second) continue;
    on_warning_(check.warning(registers_[check.argument], registers_[model_->time_node()]));
  }
}

std::optional<Failure> Course::fault() const {
  for (std::size_t i = 0; i < tracks_.size(); ++i) {
    if (std::isfinite(registers_[watches_->tracks[i]])) continue;
    return twind::diagnose(*model_, registers_, model_->remembered()[i], watches_->tracks[i]);
  }
  for (const std::size_t output : watches_->delayed_outputs) {
    const NodeId node = model_->outputs()[output - model_->first_output()];
    if (std::isnan(registers_[node])) return twind::diagnose(*model_, registers_, output, node);
  }
  for (std::size_t event = 0; event < watches_->conditions.size(); ++event) {
    const NodeId node = watches_->conditions[event];
    if (!std::isnan(registers_[node])) continue;
    return blame_event(event, Failure::Kind::not_finite,
                       explain(model_->graph(), registers_, node));
  }
  return std::nullopt;
}

std::optional<Failure> Course::diagnose(const Motion& motion, const TrialView& trial) {
  if (!looks_inside_) return std::nullopt;
  for (const double fraction : Cubic::kFractions) {
    look(motion, trial, fraction);
    if (auto failure = fault()) return failure;
  }
  return std::nullopt;
}

/// Samples the trial, and leaves the registers at its end. False if something fails on the way.
bool Course::survey(const Motion& motion, const TrialView& trial) {
  bool sound = true;
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    look(motion, trial, Cubic::kFractions[at]);
    sound = sound && !fault();
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      tracks_[i][at] = registers_[watches_->tracks[i]];
    }
    for (std::size_t i = 0; i < gaps_.size(); ++i) {
      const Watches::Comparison& comparison = watches_->comparisons[i];
      gaps_[i][at] = registers_[comparison.left] - registers_[comparison.right];
    }
    for (std::size_t i = 0; i < whens_.size(); ++i) {
      whens_[i][at] = registers_[watches_->delays[i].when];
      recalled_[i][at] = registers_[watches_->delays[i].value];
    }
  }
  return sound;
}

double Course::error_inside(const Motion& motion, const TrialView& trial,
                            const Tolerance& tolerance) {
  if (!survey(motion, trial)) return std::nan("");
  return std::max(delay_error(motion, trial.length(), tolerance), condition_error());
}

void Course::accept(Motion& motion, const TrialView& trial) {
  const Duration length = trial.length();
  Duration taken = length;
  if (looks_inside_) {
    survey(motion, trial);
    if (!gaps_.empty()) taken = locate(motion, trial);
    record(motion, length);
  }
  trial.states_at(taken == length ? 1 : to_seconds(taken) / to_seconds(length),
                  std::span(motion.values).subspan(model_->first_state()));
  motion.time += taken;
  ++motion.steps;
}

}  // namespace twind
