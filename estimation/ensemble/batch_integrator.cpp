#include "estimation/ensemble/batch_integrator.hpp"

#include <algorithm>
#include <utility>

#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/dynamics/solvers/lane.hpp"

namespace twind::estimation {

using Status = EnsembleMember::Status;

BatchIntegrator::BatchIntegrator(std::shared_ptr<const CompiledModel> compiled,
                                 FirstPassage& first_passage, WorkBudget& budget, double step_cost)
    : compiled_(std::move(compiled)),
      first_passage_(first_passage),
      budget_(budget),
      step_cost_(step_cost),
      block_(make_block(*compiled_, vectors_)),
      locator_(compiled_),
      guard_(compiled_) {}

void BatchIntegrator::settle(EnsembleMember& member) {
  if (member.status != Status::moving) return;
  if (!locator_.idle()) {
    const auto failure = locator_.settle(member.context, [&](std::size_t event) {
      if (compiled_->model().events()[event].stop) member.status = Status::stopped;
    });
    if (failure) {
      member.status = Status::diverged;
      if (divergence_.empty()) divergence_ = failure->message;
      return;
    }
  }
  for (std::size_t watch = 0; watch < member.first.size(); ++watch) {
    Time& first = member.first[watch];
    if (first == kNever && first_passage_.holds(watch, member.context)) first = member.context.time;
  }
}

void BatchIntegrator::advance(std::span<EnsembleMember> members, Time until,
                              const Tolerance& tolerance) {
  const auto under_way = [&](const EnsembleMember& member) {
    return member.status == Status::moving && member.context.time < until;
  };
  auto next = members.begin();
  while (!budget_.cancelled()) {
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
      block_.load(index, seat.member->context);
    }
    try_steps(until);
    for (std::size_t index = 0; index < kBlockLanes; ++index) {
      if (seats_[index].member != nullptr) judge(index, until, tolerance);
    }
  }
}

void BatchIntegrator::try_steps(Time until) {
  budget_.spend(kBlockLanes * step_cost_);
  linearise(block_, vectors_);
  BlockLengths lengths;
  lengths.fill(kShortestStep);
  for (std::size_t index = 0; index < kBlockLanes; ++index) {
    auto& [member, control] = seats_[index];
    if (member == nullptr) continue;
    if (!control) {
      control.emplace(member->context,
                      Lane(block_, index, locator_, guard_).room(member->context, until));
    }
    lengths[index] = control->length();
  }
  attempt(block_, lengths, vectors_);
}

void BatchIntegrator::judge(std::size_t index, Time until, const Tolerance& tolerance) {
  auto& [member, control] = seats_[index];
  if (!control) return;
  Context& context = member->context;
  Lane lane(block_, index, locator_, guard_);
  if (context.steps >= tolerance.most_steps) return give_up(*member, until, tolerance);
  if (lane.length() == kShortestStep) {
    const auto [error, worst] = block_.error(index, tolerance);
    if (error > 1 && block_.outgrown(index, worst)) return give_up(*member, until, tolerance);
  }
  const Time from = context.time;
  const StepOutcome outcome = lane.judge(context, *control, tolerance);
  if (outcome == StepOutcome::retry) return;
  if (outcome == StepOutcome::not_finite) return give_up(*member, until, tolerance);
  control.reset();
  for (std::size_t watch = 0; watch < member->first.size(); ++watch) {
    Time& first = member->first[watch];
    if (first == kNever) first = first_passage_.search(watch, context, from, lane);
  }
  if (context.time < until) settle(*member);
}

// The plain solver fails in the same way, and can say why.
void BatchIntegrator::give_up(EnsembleMember& member, Time until, const Tolerance& tolerance) {
  member.status = Status::diverged;
  if (!divergence_.empty()) return;
  const auto failure = Integrator(compiled_).step(member.context, until, tolerance);
  divergence_ = failure ? failure->message : "the solver could not follow the equations";
}

}  // namespace twind::estimation
