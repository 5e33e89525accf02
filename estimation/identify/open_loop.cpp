#include "estimation/identify/open_loop.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/dynamics/simulation.hpp"

namespace twind::estimation {
namespace {

constexpr double kOpenLoopTolerance = 1e-7;

/// Goes back to `start`, but for the inputs. As in a twin, they keep their latest values.
void reset_context(const FilterSettings& settings, Context start, Context& context) {
  for (const SignalSettings& signal : settings.signals) {
    if (signal.kind == SampleKind::input)
      start.values[signal.variable] = context.values[signal.variable];
  }
  context = std::move(start);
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
        context.values[sample.signal] = sample.value;
        unread[sample.signal] = false;
      }
      continue;
    }
    const SignalSettings& signal = settings_.signals[sample.signal];
    if (signal.kind == SampleKind::input) {
      const Variable& input = model.variable(signal.variable);
      context.values[signal.variable] = std::clamp(sample.value, input.min, input.max);
      continue;
    }
    if (signal.fuse && unread[signal.variable]) {
      context.values[signal.variable] = sample.value;
      unread[signal.variable] = false;
    }
    const double error = sample.value - evaluator->read(context, signal.variable, {});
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

}  // namespace twind::estimation
