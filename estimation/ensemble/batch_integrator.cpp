#include "estimation/ensemble/batch_integrator.hpp"

#include <algorithm>
#include <utility>

#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/dynamics/solvers/lane.hpp"

namespace twind {

using Fate = EnsembleMember::Fate;

Crew::Crew(std::shared_ptr<const CompiledModel> compiled, Lookout& lookout, Effort& effort,
           double step_cost)
    : compiled_(std::move(compiled)),
      lookout_(lookout),
      effort_(effort),
      step_cost_(step_cost),
      block_(make_block(*compiled_, vectors_)),
      course_(compiled_),
      guard_(compiled_) {}

void Crew::settle(EnsembleMember& member) {
  if (member.fate != Fate::moving) return;
  if (!course_.idle()) {
    const auto failure = course_.settle(member.motion, [&](std::size_t event) {
      if (compiled_->model().events()[event].stop) member.fate = Fate::stopped;
    });
    if (failure) {
      member.fate = Fate::diverged;
      if (divergence_.empty()) divergence_ = failure->message;
      return;
    }
  }
  for (std::size_t watch = 0; watch < member.first.size(); ++watch) {
    Time& first = member.first[watch];
    if (first == kNever && lookout_.holds(watch, member.motion)) first = member.motion.time;
  }
}

void Crew::advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance) {
  const auto under_way = [&](const EnsembleMember& member) {
    return member.fate == Fate::moving && member.motion.time < until;
  };
  auto next = members.begin();
  while (!effort_.cancelled()) {
    for (Seat& seat : seats_) {
      if (seat.member != nullptr && under_way(*seat.member)) continue;
      next = std::find_if(next, members.end(), under_way);
      seat = {next == members.end() ? nullptr : &*next++, std::nullopt};
    }
    const auto taken = std::ranges::find_if(seats_, &Seat::member);
    if (taken == seats_.end()) return;
    // An empty lane repeats another's work, as stale numbers could be slow to compute with.
    for (std::size_t index = 0; index < kBlockLanes; ++index) {
      const Seat& seat = seats_[index].member != nullptr ? seats_[index] : *taken;
      block_.load(index, seat.member->motion);
    }
    try_steps(until);
    for (std::size_t index = 0; index < kBlockLanes; ++index) {
      if (seats_[index].member != nullptr) judge(index, until, tolerance);
    }
  }
}

void Crew::try_steps(Time until) {
  effort_.spend(kBlockLanes * step_cost_);
  linearise(block_, vectors_);
  BlockLengths lengths;
  lengths.fill(kShortestStep);
  for (std::size_t index = 0; index < kBlockLanes; ++index) {
    auto& [member, control] = seats_[index];
    if (member == nullptr) continue;
    if (!control) {
      control.emplace(member->motion,
                      Lane(block_, index, course_, guard_).room(member->motion, until));
    }
    lengths[index] = control->length();
  }
  attempt(block_, lengths, vectors_);
}

void Crew::judge(std::size_t index, Time until, const Tolerance& tolerance) {
  auto& [member, control] = seats_[index];
  if (!control) return;
  Motion& motion = member->motion;
  Lane lane(block_, index, course_, guard_);
  if (motion.steps >= tolerance.most_steps) return give_up(*member, until, tolerance);
  if (lane.length() == kShortestStep) {
    const auto [error, worst] = block_.error(index, tolerance);
    if (error > 1 && block_.outgrown(index, worst)) return give_up(*member, until, tolerance);
  }
  const Time from = motion.time;
  const StepOutcome outcome = lane.judge(motion, *control, tolerance);
  if (outcome == StepOutcome::retry) return;
  if (outcome == StepOutcome::not_finite) return give_up(*member, until, tolerance);
  control.reset();
  for (std::size_t watch = 0; watch < member->first.size(); ++watch) {
    Time& first = member->first[watch];
    if (first == kNever) first = lookout_.search(watch, motion, from, lane);
  }
  if (motion.time < until) settle(*member);
}

// The plain solver fails in the same way, and can say why.
void Crew::give_up(EnsembleMember& member, Time until, const Tolerance& tolerance) {
  member.fate = Fate::diverged;
  if (!divergence_.empty()) return;
  const auto failure = Integrator(compiled_).step(member.motion, until, tolerance);
  divergence_ = failure ? failure->message : "the solver could not follow the equations";
}

}  // namespace twind
