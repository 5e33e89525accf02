#include "estimation/identify/slow_errors.hpp"

#include <algorithm>
#include <cmath>

#include "estimation/identify/open_loop.hpp"
#include "estimation/smoothing/smoother.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kPartsOfALog = 30;

// Errors are slow if the means of those parts have this share of their RMS. Independent errors
// would leave half of it, in the shortest part.
constexpr double kShareOfTheSlow = 1.0 / 3;
constexpr std::size_t kFewestInAPart = 36;

// An error that lasts for a log has all but decayed by its end.
constexpr double kTimeConstantsOfALog = 3;

// The parts of an Allan variance are as long as they can be while there are this many moves.
constexpr std::size_t kFewestMoves = 16;

void fix(Hyperparameter& size, double value) {
  size.least = size.most = size.value = value;
  size.information = HUGE_VAL;
}

/// The mean of a variable in each of several equal stretches of a log. NaN in one with no stamp.
Numbers smoothed_means(const FilterDesign& design, const LogSegment& log, std::size_t variable,
                       std::size_t parts) {
  const auto shown =
      static_cast<std::size_t>(std::ranges::find(design.shown, variable) - design.shown.begin());
  const Time start = log.samples.front().time;
  const double seconds = seconds_of(log.samples);
  Numbers sums(parts), weights(parts);
  Time last = start;
  const auto add = [&](Time time, const Report& report) {
    const double share = to_seconds(time - start) / seconds,
                 weight = to_seconds(time - std::exchange(last, time));
    const std::size_t part =
        std::min(static_cast<std::size_t>(share * static_cast<double>(parts)), parts - 1);
    sums[part] += weight * report.values[shown];
    weights[part] += weight;
  };
  Smoother(design).run(log, add, [](double) {});
  for (std::size_t part = 0; part < parts; ++part) sums[part] /= weights[part];
  return sums;
}

}  // namespace

OpenLoopSizes open_loop_sizes(const FitTask& task, std::span<const LogSegment> segments,
                              const Numbers& values) {
  const OpenLoop model(task.settings());
  const Numbers zeros(task.settings().signals.size());
  OpenLoopSizes sizes{zeros, zeros, zeros};
  Numbers counts = zeros;
  for (std::size_t log = 0; log < segments.size(); ++log) {
    const std::vector<Sample>& samples = segments[log].samples;
    const Numbers errors = model.run(task.given(log, values), samples).errors;
    std::vector<Numbers> series(zeros.size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      if (samples[i].kind == SampleKind::sensor) series[samples[i].signal].push_back(errors[i]);
    }
    for (std::size_t s = 0; s < series.size(); ++s) {
      std::span<const double> rest = series[s];
      if (rest.empty()) continue;
      counts[s] += static_cast<double>(rest.size());
      sizes.all[s] += dot(rest, rest);
      sizes.lasting[s] += dot(rest.subspan(1), rest);
      const std::size_t part = std::max(rest.size() / kPartsOfALog, kFewestInAPart);
      for (; rest.size() >= part; rest = rest.subspan(part)) {
        const std::span<const double> one = rest.first(part);
        sizes.slow[s] +=
            std::pow(std::reduce(one.begin(), one.end()), 2) / static_cast<double>(part);
      }
    }
  }
  for (Numbers* sums : {&sizes.all, &sizes.lasting, &sizes.slow}) {
    for (std::size_t s = 0; s < counts.size(); ++s) (*sums)[s] = std::sqrt((*sums)[s] / counts[s]);
  }
  return sizes;
}

void bias_slow_outputs(const FitTask& task, std::span<const LogSegment> segments,
                       Candidate& found) {
  const OpenLoopSizes errors = open_loop_sizes(task, segments, found.values);
  const double decay = kTimeConstantsOfALog / longest_of(segments);
  for (const std::size_t s : task.fused()) {
    const SignalSettings& signal = task.settings().signals[s];
    const double stir = 2 * decay * std::pow(errors.lasting[s], 2);
    const bool is_slow = errors.slow[s] > kShareOfTheSlow * errors.all[s] && std::isnormal(stir);
    if (!is_slow || signal.bias || signal.variable < task.model().first_output()) continue;
    std::erase_if(found.sizes, [&](const Hyperparameter& size) {
      return size.kind >= Hyperparameter::Kind::bias && size.signal == s;
    });
    fix(found.sizes.emplace_back(Hyperparameter{Hyperparameter::Kind::bias, signal.name, s}), stir);
    fix(found.sizes.emplace_back(Hyperparameter{Hyperparameter::Kind::decay, signal.name, s}),
        decay);
  }
}

// The means of a random walk over neighbouring stretches differ by 2/3 of what it gains in one.
void measure_wanders(const FitTask& task, std::span<const LogSegment> segments, Candidate& found) {
  const std::size_t parts = 1 + (kFewestMoves + segments.size() - 1) / segments.size();
  // A bias would hide some of it.
  Hyperparameters sizes = found.sizes;
  std::erase_if(sizes,
                [](const Hyperparameter& size) { return size.kind >= Hyperparameter::Kind::bias; });
  const FilterDesign design(with_hyperparameters(plain_filter(task, Objective::sizes), sizes));
  for (Hyperparameter& size : found.sizes) {
    if (size.variables.empty() || size.variables.front() >= task.model().first_state()) continue;
    double squares = 0, seconds = 0;
    for (std::size_t log = 0; log < segments.size(); ++log) {
      const double length = seconds_of(segments[log].samples) / static_cast<double>(parts);
      if (length == 0) continue;
      const Numbers means =
          smoothed_means(design, {task.asset(log, found.values), segments[log].samples},
                         size.variables.front(), parts);
      for (std::size_t part = 1; part < parts; ++part) {
        if (std::isnan(means[part] - means[part - 1])) continue;
        squares += std::pow(means[part] - means[part - 1], 2);
        seconds += 2 * length / 3;
      }
    }
    if (std::isnormal(squares / seconds)) fix(size, std::min(squares / seconds, size.value));
  }
}

}  // namespace twind::estimation
