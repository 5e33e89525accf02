#include "tools/cli/simulate/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/dynamics/solvers/fixed_stepper.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/equations/compiled/evaluator.hpp"

namespace twind::tools {
namespace {

constexpr std::int64_t kStepsPerProgress = 256;

class Simulation {
 public:
  Simulation(const Scenario& scenario, const Audience& audience)
      : scenario_(scenario),
        audience_(audience),
        model_(*scenario.model),
        compiled_(std::make_shared<const CompiledModel>(
            scenario.model, std::span<const std::size_t>(), scenario.zone)),
        evaluator_(compiled_),
        integrator_(compiled_),
        locator_(compiled_, audience.warning),
        context_{scenario.feed.start, scenario.feed.start, model_.default_values()},
        row_(model_.variables().size() - model_.first_input()) {
    if (scenario.method == Method::automatic) return;
    fixed_.emplace(compiled_, scenario.method,
                   scenario.step > Duration::zero() ? scenario.step : scenario.every);
  }

  std::optional<Failure> run() {
    start();
    for (Duration time{};; time = std::min(time + scenario_.every, scenario_.until)) {
      if (auto failure = run_to(context_.start + time)) return failure;
      if (auto failure = show_row()) return failure;
      if (stopped_ || time == scenario_.until) return std::nullopt;
    }
  }

 private:
  /// A state's start may depend on parameters, and gives way to a setting of its own.
  void start() {
    for (const auto& [variable, value] : scenario_.settings) context_.values[variable] = value;
    while (next_sample_time() <= context_.start) take_sample();
    evaluator_.start_states(context_.values);
    for (const auto& [variable, value] : scenario_.settings) {
      if (variable >= model_.first_state()) context_.values[variable] = value;
    }
  }

  Time next_sample_time() const {
    const std::vector<Feed::Change>& changes = scenario_.feed.changes;
    return next_sample_ < changes.size() ? changes[next_sample_].time : kNever;
  }

  void take_sample() {
    const Feed::Change& change = scenario_.feed.changes[next_sample_++];
    context_.values[change.variable] = change.value;
  }

  /// The events of an instant see the samples of that instant.
  std::optional<Failure> run_to(Time time) {
    while (true) {
      if (auto failure = solve_to(std::min(next_sample_time(), time))) return failure;
      if (stopped_) return std::nullopt;
      while (next_sample_time() <= context_.time) take_sample();
      if (context_.time == time) return settle();
    }
  }

  std::optional<Failure> settle() {
    return locator_.settle(context_, [this](std::size_t index) {
      const ModelEvent& event = model_.events()[index];
      stopped_ = stopped_ || event.stop;
      if (audience_.event) audience_.event(context_.time - context_.start, event);
    });
  }

  std::optional<Failure> step(Time limit) {
    if (fixed_) return fixed_->step(context_, limit);
    Tolerance tolerance = tolerance_(std::span(context_.values).subspan(model_.first_state()));
    tolerance.most_steps = kMostStepsBetweenRows;
    return integrator_.step(context_, limit, tolerance);
  }

  std::optional<Failure> solve_to(Time time) {
    context_.steps = 0;
    while (context_.time < time) {
      if (auto failure = settle()) return failure;
      if (stopped_) break;
      if (auto failure = step(time)) return failure;
      if (++steps_ % kStepsPerProgress == 0) {
        audience_.progress(to_seconds(context_.time - context_.start) /
                           to_seconds(scenario_.until));
      }
    }
    return std::nullopt;
  }

  std::optional<Failure> show_row() {
    std::ranges::copy(std::span(context_.values).subspan(model_.first_input()), row_.begin());
    evaluator_.outputs(context_, std::span(row_).last(model_.output_count()));
    if (!std::ranges::all_of(row_, [](double value) { return std::isfinite(value); })) {
      return evaluator_.diagnose(context_);
    }
    for (std::size_t i = 0; i < row_.size(); ++i) {
      if (const auto& wrap = model_.variable(model_.first_input() + i).wrap)
        row_[i] = (*wrap)(row_[i]);
    }
    audience_.row(context_.time - context_.start, row_);
    return std::nullopt;
  }

  const Scenario& scenario_;
  const Audience& audience_;
  const Model& model_;
  std::shared_ptr<const CompiledModel> compiled_;
  Evaluator evaluator_;
  Integrator integrator_;
  std::optional<FixedStepper> fixed_;
  EventLocator locator_;
  PeakTolerance tolerance_;
  Context context_;
  std::vector<double> row_;
  std::size_t next_sample_ = 0;
  std::int64_t steps_ = 0;
  bool stopped_ = false;
};

}  // namespace

std::optional<Failure> simulate(const Scenario& scenario, const Audience& audience) {
  return Simulation(scenario, audience).run();
}

}  // namespace twind::tools
