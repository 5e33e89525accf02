#include "sim_core/dynamics/solvers/lane_batch.hpp"

#include <algorithm>
#include <utility>

#include "sim_core/dynamics/solvers/lane.hpp"

namespace twind {

namespace {

using Status = EnsembleMember::Status;

// What a member's step costs beyond its model's instructions.
constexpr std::size_t kStepOverhead = 20;

double cost_of_a_step(const CompiledModel& compiled, std::size_t watches, std::size_t watch_size) {
  // Events and watches are followed one lane at a time, at several points of each step.
  const std::size_t alone = compiled.zero_crossings().program.size() + watch_size +
                            watches * (compiled.model().state_count() + 1);
  const CompiledModel::Stages& stages = compiled.stages();
  const auto& [rates, linearise, features] = stages.general;
  return static_cast<double>(stages.fixed.size() + rates.size() + features.size() +
                             linearise.size() + stages.lu.slot_count() +
                             compiled.model().variables().size() + 5 * alone + kStepOverhead);
}

struct OneStep final : Simulator::Monitor {
  explicit OneStep(const Tolerance& wanted = {}) : tolerance(wanted) {}
  std::optional<Tolerance> before_step(const Context& /*context*/) override { return tolerance; }
  bool after_step(Duration /*length*/) override { return false; }

  Tolerance tolerance;
};

}  // namespace

LaneBatch::LaneBatch(std::shared_ptr<const CompiledModel> compiled, const ForecastSpec& spec,
                     std::span<const std::optional<Wrap>> wraps)
    : compiled_(std::move(compiled)),
      first_passage_(compiled_, spec.watches, wraps),
      goals_(compiled_, spec, wraps),
      step_cost_(cost_of_a_step(*compiled_, spec.watches.size() + spec.requirements.size(),
                                first_passage_.size() + goals_.size())),
      locator_(compiled_),
      guard_(compiled_) {}

Simulator& LaneBatch::simulator() {
  return simulator_ ? *simulator_ : simulator_.emplace(*compiled_, Simulator::Options{});
}

void LaneBatch::fire_events(std::span<EnsembleMember> members) {
  for (EnsembleMember& member : members) {
    if (member.status != Status::moving) continue;
    if (!locator_.idle()) {
      OneStep unheard;
      const Halt halt = simulator().fire_events(member.context, unheard);
      if (halt.stop) member.status = Status::stopped;
      if (halt.failure) {
        member.status = Status::diverged;
        if (divergence_.empty()) divergence_ = halt.failure->message;
        continue;
      }
    }
    for (std::size_t watch = 0; watch < member.first.size(); ++watch) {
      Time& first = member.first[watch];
      if (first == kNever && holds(watch, member.context)) first = member.context.time;
    }
  }
}

void LaneBatch::advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance,
                        WorkBudget& budget) {
  if (!block_) block_ = make_block(*compiled_, vectors_);
  seats_ = {};
  const auto under_way = [&](const EnsembleMember& member) {
    return member.status == Status::moving && member.context.time < until;
  };
  auto next = members.begin();
  while (!budget.cancelled()) {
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
      block_->load(index, seat.member->context);
    }
    budget.spend(kBlockLanes * step_cost_);
    try_steps(until);
    for (std::size_t index = 0; index < kBlockLanes; ++index) {
      if (seats_[index].member != nullptr) judge(index, until, tolerance);
    }
  }
}

void LaneBatch::try_steps(Time until) {
  linearise(*block_, vectors_);
  BlockLengths lengths;
  lengths.fill(kShortestStep);
  for (std::size_t index = 0; index < kBlockLanes; ++index) {
    auto& [member, control] = seats_[index];
    if (member == nullptr) continue;
    if (!control) {
      control.emplace(member->context,
                      Lane(*block_, index, locator_, guard_).room(member->context, until));
    }
    lengths[index] = control->length();
  }
  attempt(*block_, lengths, vectors_);
}

void LaneBatch::judge(std::size_t index, Time until, const Tolerance& tolerance) {
  auto& [member, control] = seats_[index];
  if (!control) return;
  Context& context = member->context;
  Lane lane(*block_, index, locator_, guard_);
  if (context.steps >= tolerance.most_steps) return give_up(*member, until, tolerance);
  if (lane.length() == kShortestStep) {
    const auto [error, worst] = block_->error(index, tolerance);
    if (error > 1 && block_->outgrown(index, worst)) return give_up(*member, until, tolerance);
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
  for (std::size_t goal = 0; goal < member->least.size(); ++goal) {
    if (!member->least[goal].empty()) goals_.follow(goal, context, from, lane, member->least[goal]);
  }
  if (context.time < until) fire_events({member, 1});
}

// The plain solver fails in the same way, and can say why.
void LaneBatch::give_up(EnsembleMember& member, Time until, const Tolerance& tolerance) {
  member.status = Status::diverged;
  if (!divergence_.empty()) return;
  OneStep step(tolerance);
  const auto failure = simulator().advance(member.context, until, step).failure;
  divergence_ = failure ? failure->message : "the solver could not follow the equations";
}

}  // namespace twind
