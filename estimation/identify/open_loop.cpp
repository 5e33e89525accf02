#include "estimation/identify/open_loop.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/filter/filter_state.hpp"
#include "estimation/identify/log_residuals.hpp"
#include "sim_core/dynamics/simulation.hpp"

namespace twind::estimation {
namespace {

constexpr double kOpenLoopTolerance = 1e-7;
constexpr double kResolvedShare = 1e-7;  // of a sensor's largest reading, or its stated noise

/// Goes back to `start`, but for the inputs. As in a twin, they keep their latest values.
void reset_context(const FilterSettings& settings, Context start, Context& context) {
  for (const SignalSettings& signal : settings.signals) {
    if (signal.kind == SampleKind::input)
      start.values[signal.variable] = context.values[signal.variable];
  }
  context = std::move(start);
}

/// The first of these samples.
void take_input(const FilterSettings& settings, std::span<const Sample> samples, Context& context) {
  const std::size_t index = settings.signals[samples[0].signal].variable;
  const Variable& input = settings.model->variable(index);
  context.set(index, std::clamp(samples[0].value, input.min, input.max));
  if (const Sample* next = input.interpolated ? next_of_input(samples) : nullptr) {
    context.ramp(index, std::clamp(next->value, input.min, input.max), next->time);
  }
}

}  // namespace

OpenLoop::OpenLoop(const FilterSettings& settings)
    : settings_(settings), dynamics_(settings.model->compile({}, settings.zone)) {}

// As in the filter, the events of an instant fire once its samples are in.
OpenLoopErrors OpenLoop::run(const GivenValues& given, std::span<const Sample> samples) const {
  OpenLoopErrors result{Numbers(samples.size(), kNoValue)};
  if (samples.empty()) return result;
  const Model& model = *settings_.model;
  const auto evaluator = dynamics_->make_evaluator();
  Simulation simulation(*dynamics_, dynamics_->start(given, samples.front().time),
                        {.stepping = {.tolerance = kOpenLoopTolerance}, .follows_asset = true},
                        kOpenLoopSteps + kOpenLoopStepsPerSample * std::ssize(samples));
  Context& context = simulation.context();
  std::vector<bool> unread(model.variables().size());  // States that start again from a reading.
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    if (!simulation.advance(sample.time)) {
      result.failure = simulation.halt().failure->message;
      return result;
    }
    if (sample.kind == SampleKind::setting) {
      if (sample.signal == FilterState::kEverything) {
        reset_context(settings_, dynamics_->start(given, sample.time), context);
        std::fill_n(unread.begin(), model.first_output(), true);
      } else {
        context.set(sample.signal, sample.value);
        unread[sample.signal] = false;
      }
      continue;
    }
    const SignalSettings& signal = settings_.signals[sample.signal];
    if (signal.kind == SampleKind::input) {
      take_input(settings_, samples.subspan(i), context);
      continue;
    }
    if (signal.fuse && unread[signal.variable]) {
      context.values[signal.variable] = sample.value;
      unread[signal.variable] = false;
    }
    const auto [low, high] = signal.range.value_or(Range{-HUGE_VAL, HUGE_VAL});
    const double error = std::clamp(sample.value, low, high) -
                         std::clamp(evaluator->read(context, signal.variable, {}), low, high);
    if (std::isfinite(error)) {
      result.errors[i] = signal.wrap ? std::remainder(error, *signal.wrap) : error;
    } else if (signal.fuse) {
      const auto failure = evaluator->diagnose(context);
      result.failure = failure ? failure->message : signal.name + " is not finite";
      return result;
    }
  }
  return result;
}

FitProblem open_loop_problem(const FitTask& task, const OpenLoop& model, double share,
                             const std::function<void()>& on_work) {
  FitProblem problem{task.parameters(), {}, Numbers(task.fused().size()), {}};
  std::vector<std::span<const Sample>> parts;
  std::vector<std::vector<std::size_t>> orders;  // The sample of each residual.
  std::size_t begin = 0;
  for (const FitLog& log : task.logs()) {
    const auto count = static_cast<std::size_t>(share * static_cast<double>(log.training));
    parts.push_back(std::span(log.samples).first(count));
    std::vector<std::size_t>& order = orders.emplace_back();
    for (std::size_t sensor = 0; sensor < task.fused().size(); ++sensor) {
      const SignalSettings& signal = task.settings().signals[task.fused()[sensor]];
      ResidualSeries series{sensor, begin, 0, signal.wrap};
      double largest = std::max(signal.noise, kSmallestSize);
      for (std::size_t i = 0; i < count; ++i) {
        if (!log.samples[i].is_of(task.fused()[sensor])) continue;
        order.push_back(i);
        ++series.size;
        largest = std::max(largest, std::abs(log.samples[i].value));
      }
      problem.resolutions[sensor] = std::max(problem.resolutions[sensor], kResolvedShare * largest);
      problem.series.push_back(series);
      begin += series.size;
    }
  }
  const auto run = [&task, &model, parts, orders](const Numbers& values, std::size_t log) {
    const OpenLoopErrors found = model.run(task.given(log, values), parts[log]);
    std::optional<Numbers> residuals;
    if (!found.failure.empty()) return residuals;
    residuals.emplace();
    for (const std::size_t sample : orders[log]) residuals->push_back(found.errors[sample]);
    return residuals;
  };
  problem.residuals = residuals_by_log(parts.size(), task.owners(), run, on_work);
  return problem;
}

}  // namespace twind::estimation
