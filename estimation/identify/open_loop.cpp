#include "estimation/identify/open_loop.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/filter/filter_state.hpp"
#include "sim_core/dynamics/solvers/integrator.hpp"
#include "sim_core/dynamics/start.hpp"
#include "sim_core/equations/compiled/evaluator.hpp"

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
    : settings_(settings),
      compiled_(std::make_shared<CompiledModel>(settings.model, std::span<const std::size_t>(),
                                                settings.zone)) {}

// As in the filter, the events of an instant fire once its samples are in.
OpenLoopErrors OpenLoop::run(const GivenValues& given, std::span<const Sample> samples) const {
  OpenLoopErrors result{Numbers(samples.size(), kNoValue)};
  if (samples.empty()) return result;
  const Model& model = *settings_.model;
  Evaluator evaluator(compiled_);
  Integrator integrator(compiled_);
  PeakTolerance peaks(kOpenLoopTolerance);
  Context context = start_of(compiled_, given, samples.front().time);
  std::vector<bool> unread(model.variables().size());  // States that start again from a reading.
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const Sample& sample = samples[i];
    while (context.time < sample.time) {
      Tolerance tolerance = peaks(std::span(context.values).subspan(model.first_state()));
      tolerance.most_steps = kOpenLoopSteps + kOpenLoopStepsPerSample * std::ssize(samples);
      if (auto failure = integrator.step(context, sample.time, tolerance)) {
        result.failure = std::move(failure->message);
        return result;
      }
    }
    if (sample.kind == SampleKind::setting) {
      if (sample.signal == FilterState::kEverything) {
        reset_context(settings_, start_of(compiled_, given, sample.time), context);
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
    const double error = sample.value - evaluator.read(context, signal.variable);
    if (std::isfinite(error)) {
      result.errors[i] = signal.wrap ? std::remainder(error, *signal.wrap) : error;
    } else if (signal.fuse) {
      const auto failure = evaluator.diagnose(context);
      result.failure = failure ? failure->message : signal.name + " is not finite";
      return result;
    }
  }
  return result;
}

}  // namespace twind::estimation
