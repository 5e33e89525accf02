#include "sim_core/dynamics/events/event_locator.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim_core/equations/compiled/equation_evaluator.hpp"

namespace twind {

EventLocator::EventLocator(std::shared_ptr<const CompiledModel> compiled, OnWarning on_warning)
    : compiled_(std::move(compiled)),
      model_(&compiled_->model()),
      crossings_(&compiled_->zero_crossings()),
      on_warning_(std::move(on_warning)),
      looks_inside_(!crossings_->remembered.empty() || !crossings_->conditions.empty()),
      idle_(!looks_inside_ && (model_->range_checks().empty() || !on_warning_)),
      registers_(idle_ ? std::vector<double>() : make_registers(compiled_->graph())),
      remembered_(crossings_->remembered.size()),
      gaps_(crossings_->comparisons.size()),
      whens_(crossings_->delays.size()),
      recalled_(whens_.size()),
      truths_(gaps_.size()) {}

void EventLocator::load(const Context& context, Duration ahead) {
  compiled_->load(context, registers_, crossings_->uses_hour, ahead);
}

void EventLocator::look(const Context& context) {
  load(context);
  run(crossings_->program, registers_.data(), &context.past);
}

void EventLocator::look(const Context& context, const TrialView& trial, double fraction) {
  const double ahead = fraction * to_seconds(trial.length());
  load(context, fraction < 1 ? from_seconds(ahead) : trial.length());
  // A sample for a fit lies between nanoseconds; the end is exactly where the context will be.
  if (fraction < 1)
    registers_[model_->time_node()] = to_seconds(context.time - context.start) + ahead;
  trial.states_at(fraction, model_->states_in(registers_));
  run(crossings_->program, registers_.data(), &context.past);
}

// The loop ends, as `fire` refuses an event that keeps coming back at one instant.
std::optional<Failure> EventLocator::settle_crossings(Context& context, OnEvent on_event) {
  context.triggers.resize(crossings_->conditions.size());
  context.crossing.reset();
  if (context.past.buffers.size() != remembered_.size()) {
    load(context);
    context.past = steady_past(*compiled_, registers_);
  }
  do {
    look(context);
    note_jumps(context);
    if (auto failure = fault()) return failure;
    due_.clear();
    for (std::size_t event = 0; event < context.triggers.size(); ++event) {
      const bool holds = registers_[crossings_->conditions[event]] != 0;
      if (!std::exchange(context.triggers[event].holds, holds) && holds) due_.push_back(event);
    }
    for (const std::size_t event : due_) {
      if (auto failure = fire(context, event, on_event)) return failure;
    }
  } while (!due_.empty());
  if (on_warning_) check_ranges();
  return std::nullopt;
}

void EventLocator::check_ranges() {
  for (const RangeCheck& check : model_->range_checks()) {
    if (registers_[check.outside] != 1 || !warned_.insert(check.subject).second) continue;
    on_warning_(check.warning(registers_[check.argument], registers_[model_->time_node()]));
  }
}

std::optional<Failure> EventLocator::fault() const {
  for (std::size_t i = 0; i < remembered_.size(); ++i) {
    if (std::isfinite(registers_[crossings_->remembered[i]])) continue;
    return twind::diagnose(*model_, registers_, model_->remembered()[i], crossings_->remembered[i]);
  }
  for (const std::size_t output : crossings_->delayed_outputs) {
    const NodeId node = model_->node_of(output);
    if (std::isnan(registers_[node])) return twind::diagnose(*model_, registers_, output, node);
  }
  for (std::size_t event = 0; event < crossings_->conditions.size(); ++event) {
    const NodeId node = crossings_->conditions[event];
    if (!std::isnan(registers_[node])) continue;
    return blame_event(event, Failure::Kind::not_finite,
                       explain(model_->graph(), registers_, node));
  }
  return std::nullopt;
}

std::optional<Failure> EventLocator::diagnose(const Context& context, const TrialView& trial) {
  if (!looks_inside_) return std::nullopt;
  for (const double fraction : Cubic::kFractions) {
    look(context, trial, fraction);
    if (auto failure = fault()) return failure;
  }
  return std::nullopt;
}

/// Samples the trial, and leaves the registers at its end. False if something fails on the way.
bool EventLocator::survey(const Context& context, const TrialView& trial) {
  bool sound = true;
  for (std::size_t at = 0; at < Cubic::kFractions.size(); ++at) {
    look(context, trial, Cubic::kFractions[at]);
    sound = sound && !fault();
    for (std::size_t i = 0; i < remembered_.size(); ++i) {
      remembered_[i][at] = registers_[crossings_->remembered[i]];
    }
    for (std::size_t i = 0; i < gaps_.size(); ++i) {
      const ZeroCrossings::Comparison& comparison = crossings_->comparisons[i];
      gaps_[i][at] = registers_[comparison.left] - registers_[comparison.right];
    }
    for (std::size_t i = 0; i < whens_.size(); ++i) {
      whens_[i][at] = registers_[crossings_->delays[i].when];
      recalled_[i][at] = registers_[crossings_->delays[i].value];
    }
  }
  return sound;
}

double EventLocator::error_inside(const Context& context, const TrialView& trial,
                                  const Tolerance& tolerance) {
  if (!survey(context, trial)) return std::nan("");
  return std::max(delay_error(context, trial.length(), tolerance), condition_error());
}

void EventLocator::accept(Context& context, const TrialView& trial) {
  const Duration length = trial.length();
  Duration taken = length;
  if (looks_inside_) {
    survey(context, trial);
    if (!gaps_.empty()) taken = locate(context, trial);
    record(context, length);
  }
  trial.states_after(taken, model_->states_in(context.values));
  context.time += taken;
  ++context.steps;
}

}  // namespace twind
