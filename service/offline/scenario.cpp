#include "service/offline/scenario.hpp"

#include <algorithm>
#include <cmath>

#include "sim_core/dynamics/simulation.hpp"

namespace twind::service {
namespace {

constexpr std::int64_t kStepsPerProgress = 256;

class ScenarioRun {
 public:
  ScenarioRun(const Scenario& scenario, const ScenarioObserver& observer)
      : scenario_(scenario),
        observer_(observer),
        model_(*scenario.model),
        dynamics_(model_.compile({}, scenario.zone)),
        evaluator_(dynamics_->make_evaluator()),
        changes_(scenario.feed.changes),
        simulation_(*dynamics_, start_of(scenario, *dynamics_, changes_),
                    {.stepping = {scenario.method, scenario.step}, .on_warning = observer.warning},
                    kMostStepsBetweenRows),
        row_(model_.variables().size() - model_.first_input()) {
    simulation_.on_event = [this](std::size_t event) {
      if (observer_.event) observer_.event(elapsed(), model_.events()[event]);
    };
    simulation_.on_step = [this, steps = std::int64_t{0}]() mutable {
      if (++steps % kStepsPerProgress != 0) return;
      observer_.progress(to_seconds(elapsed()) / to_seconds(scenario_.until));
    };
  }

  std::optional<Failure> run() {
    for (Duration time{};; time = std::min(time + scenario_.every, scenario_.until)) {
      run_to(scenario_.feed.start + time);
      if (simulation_.halt().failure) return simulation_.halt().failure;
      if (auto failure = show_row()) return failure;
      if (simulation_.halt() || time == scenario_.until) return std::nullopt;
    }
  }

 private:
  Duration elapsed() const { return simulation_.context().time - scenario_.feed.start; }

  /// The events of an instant see the samples of that instant.
  void run_to(Time time) {
    Context& context = simulation_.context();
    do {
      context.steps = 0;
      if (!simulation_.advance(changes_.empty() ? time : std::min(changes_[0].time, time))) return;
      for (; !changes_.empty() && changes_[0].time <= context.time;
           changes_ = changes_.subspan(1)) {
        const auto& [when, variable, value] = changes_[0];
        context.values[variable] = model_.variable(variable).rounded(value);
      }
    } while (context.time < time);
    simulation_.fire_events();
  }

  std::optional<Failure> show_row() {
    const Context& context = simulation_.context();
    std::ranges::copy(std::span(context.values).subspan(model_.first_input()), row_.begin());
    evaluator_->outputs(context, std::span(row_).last(model_.output_count()), {});
    if (!std::ranges::all_of(row_, [](double value) { return std::isfinite(value); })) {
      return evaluator_->diagnose(context);
    }
    for (std::size_t i = 0; i < row_.size(); ++i) {
      if (const auto& wrap = model_.variable(model_.first_input() + i).wrap)
        row_[i] = (*wrap)(row_[i]);
    }
    observer_.row(elapsed(), row_);
    return std::nullopt;
  }

  const Scenario& scenario_;
  const ScenarioObserver& observer_;
  const Model& model_;
  std::shared_ptr<const Dynamics> dynamics_;
  std::unique_ptr<Evaluator> evaluator_;
  std::span<const Feed::Change> changes_;  ///< Those that are still to come.
  Simulation simulation_;
  std::vector<double> row_;
};

}  // namespace

Context start_of(const Scenario& scenario, const Dynamics& dynamics,
                 std::span<const Feed::Change>& changes) {
  std::map<std::size_t, double> given = scenario.settings;
  for (; !changes.empty() && changes[0].time <= scenario.feed.start; changes = changes.subspan(1)) {
    given[changes[0].variable] = changes[0].value;
  }
  for (auto& [variable, value] : given) value = dynamics.model().variable(variable).rounded(value);
  return dynamics.start(given, scenario.feed.start);
}

std::optional<Failure> simulate(const Scenario& scenario, const ScenarioObserver& observer) {
  return ScenarioRun(scenario, observer).run();
}

}  // namespace twind::service
