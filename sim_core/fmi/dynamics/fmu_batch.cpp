#include "sim_core/fmi/dynamics/fmu_batch.hpp"

#include <algorithm>

namespace twind::fmi {
namespace {

using Status = EnsembleMember::Status;

// A step takes about so many evaluations beside those for its Jacobian, and each is counted as so
// many operations, and so many more for each variable.
constexpr std::size_t kEvaluationsOfAStep = 9, kCostOfACall = 60, kCostOfAVariable = 3;

}  // namespace

/// The solver's last trial, with the outputs after the states. Those that fail are NaN.
class FmuBatch::WithOutputs final : public TrialView {
 public:
  explicit WithOutputs(FmuBatch& batch) : batch_(batch) {}

  Duration length() const override { return batch_.solver_.trial().length(); }

  void states_at(double fraction, std::span<double> states) const override {
    FmuSystem& system = batch_.system_;
    const FmuModel& model = system.model();
    batch_.solver_.trial().states_at(fraction, states);
    if (batch_.read_.empty()) return;
    for (const std::size_t output : batch_.read_)
      states[output - model.first_state()] = std::nan("");
    try {
      if (!std::exchange(is_loaded_, true)) system.load(batch_.before_);
      system.move(fraction * to_seconds(length()), states.first(model.state_count()));
      const Context& frame = system.frame(batch_.read_);
      for (const std::size_t output : batch_.read_)
        states[output - model.first_state()] = frame.values[output];
    } catch (const FmuError&) {
      is_loaded_ = false;
    }
  }

 private:
  FmuBatch& batch_;
  mutable bool is_loaded_ = false;
};

FmuBatch::FmuBatch(const std::shared_ptr<const FmuDynamics>& dynamics, const ForecastSpec& spec,
                   std::span<const std::optional<Wrap>> wraps)
    : solver_(dynamics, {}),
      system_(dynamics),
      first_passage_(dynamics->equations(), spec.watches, wraps),
      goals_(dynamics->equations(), spec, wraps),
      step_cost_(static_cast<double>(
          (dynamics->groups().size() + kEvaluationsOfAStep) *
          (kCostOfACall + kCostOfAVariable * system_.fmu().package.layout.computed.size()))) {
  std::vector<std::size_t> named(goals_.variables().begin(), goals_.variables().end());
  for (std::size_t watch = 0; watch < spec.watches.size(); ++watch)
    std::ranges::copy(first_passage_.variables(watch), std::back_inserter(named));
  // A rule may stand for an input that is named, and may read outputs itself.
  for (const auto& [name, rules] : dynamics->equations()->model().source().rules) {
    const std::size_t first = dynamics->model().first_output();
    if (std::ranges::count(named, dynamics->model().find(name)) == 0) continue;
    for (std::size_t i = 0; i < dynamics->model().own_outputs().size(); ++i)
      named.push_back(first + i);
  }
  read_ = outputs_read_by(dynamics->model(), named);
  frame_.values = dynamics->equations()->model().default_values();
}

void FmuBatch::copy_to_frame(const Context& context) {
  frame_.start = context.start;
  frame_.time = context.time;
  frame_.ramps = context.ramps;
  std::ranges::copy(context.values, frame_.values.begin());
}

const Context& FmuBatch::frame_of(const Context& context) {
  copy_to_frame(context);
  if (read_.empty()) return frame_;
  try {
    system_.load(context);
    return system_.frame(read_);
  } catch (const FmuError&) {
    for (const std::size_t output : read_) frame_.values[output] = std::nan("");
    return frame_;
  }
}

void FmuBatch::give_up(EnsembleMember& member, const Failure& failure) {
  member.status = Status::diverged;
  if (divergence_.empty()) divergence_ = failure.message;
}

void FmuBatch::fire_events(std::span<EnsembleMember> members) {
  for (EnsembleMember& member : members) {
    if (member.status != Status::moving) continue;
    const auto failure = solver_.fire_events(member.context, [&](std::size_t event) {
      if (event == kTerminate) member.status = Status::stopped;
    });
    if (failure) give_up(member, *failure);
    for (std::size_t watch = 0; watch < member.first.size() && !failure; ++watch) {
      Time& first = member.first[watch];
      if (first == kNever && holds(watch, member.context)) first = member.context.time;
    }
  }
}

void FmuBatch::step(EnsembleMember& member, Time until, const Tolerance& tolerance) {
  Context& context = member.context;
  const Time from = context.time;
  if (!read_.empty()) before_ = context;
  if (const auto failure = solver_.step(context, until, tolerance, {}))
    return give_up(member, *failure);
  copy_to_frame(context);
  const WithOutputs trial(*this);
  for (std::size_t watch = 0; watch < member.first.size(); ++watch) {
    Time& first = member.first[watch];
    if (first == kNever) first = first_passage_.search(watch, frame_, from, trial);
  }
  for (std::size_t goal = 0; goal < member.least.size(); ++goal) {
    if (!member.least[goal].empty()) goals_.follow(goal, frame_, from, trial, member.least[goal]);
  }
  if (context.time < until) fire_events({&member, 1});
}

void FmuBatch::advance(std::span<EnsembleMember> members, Time until, const Tolerance& tolerance,
                       WorkBudget& budget) {
  for (EnsembleMember& member : members) {
    while (member.status == Status::moving && member.context.time < until && !budget.cancelled()) {
      budget.spend(step_cost_);
      step(member, until, tolerance);
    }
  }
}

}  // namespace twind::fmi
