#include "estimation/identify/log_residuals.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <thread>

#include "sim_core/dynamics/model.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kMostFitThreads = 8;
constexpr double kResolvedShare = 1e-7;  // of a sensor's largest reading, or its stated noise

class LogResiduals {
 public:
  /// What counts of one log.
  struct Segment {
    std::span<const Sample> samples;
    std::vector<std::size_t> order{};  ///< The sample of each residual.
    GivenValues given{};               ///< Of `errors`.
    Numbers errors{};                  ///< From the last point that was asked for alone.
  };

  LogResiduals(const FitTask& task, const OpenLoop& model, std::vector<Segment> segments,
               const std::function<void()>& on_work)
      : task_(task), model_(model), segments_(std::move(segments)), on_work_(on_work) {}

  std::vector<Numbers> operator()(std::span<const Numbers> points) {
    std::vector<Numbers> results(points.size());
    std::atomic<std::size_t> next = 0;
    const auto work = [&](bool tells) {
      for (std::size_t i = next++; i < points.size(); i = next++) {
        results[i] = residuals_at(points[i], points.size() == 1);
        if (tells) on_work_();
      }
    };
    const std::size_t cores = std::max(std::thread::hardware_concurrency(), 1U);
    std::vector<std::future<void>> others(std::min({points.size(), cores, kMostFitThreads}) - 1);
    for (auto& other : others) other = std::async(std::launch::async, work, false);
    work(true);
    for (auto& other : others) other.get();
    return results;
  }

 private:
  // A value of one log changes no other, and those are not run again.
  Numbers residuals_at(const Numbers& values, bool keep) {
    Numbers residuals;
    for (std::size_t log = 0; log < segments_.size(); ++log) {
      Segment& segment = segments_[log];
      GivenValues given = task_.given(log, values);
      const bool known = given == segment.given;
      OpenLoopErrors run = known ? OpenLoopErrors{} : model_.run(given, segment.samples);
      if (!run.failure.empty()) return {};
      const Numbers& errors = known ? segment.errors : run.errors;
      for (const std::size_t sample : segment.order) residuals.emplace_back(errors[sample]);
      if (known || !keep) continue;
      segment.given = std::move(given);
      segment.errors = std::move(run.errors);
    }
    return residuals;
  }

  const FitTask& task_;
  const OpenLoop& model_;
  std::vector<Segment> segments_;
  const std::function<void()>& on_work_;
};

}  // namespace

FitProblem problem_of_logs(const FitTask& task, const OpenLoop& model, double share,
                           const std::function<void()>& on_work) {
  FitProblem problem;
  for (const FreeValue& value : task.free()) {
    const Variable& variable = task.model().variable(value.variable);
    problem.parameters.push_back({value.first_guess, variable.min, variable.max});
  }
  problem.resolutions.resize(task.fused().size());
  std::vector<LogResiduals::Segment> segments;
  std::size_t begin = 0;
  for (const FitLog& log : task.logs()) {
    const auto count = static_cast<std::size_t>(share * static_cast<double>(log.training));
    LogResiduals::Segment segment{std::span(log.samples).first(count)};
    for (std::size_t sensor = 0; sensor < task.fused().size(); ++sensor) {
      const SignalSettings& signal = task.settings().signals[task.fused()[sensor]];
      ResidualSeries series{sensor, begin, 0, signal.wrap};
      double largest = signal.noise;
      for (std::size_t i = 0; i < count; ++i) {
        if (!log.samples[i].is_of(task.fused()[sensor])) continue;
        segment.order.push_back(i);
        ++series.size;
        largest = std::max(largest, std::abs(log.samples[i].value));
      }
      problem.resolutions[sensor] = std::max(problem.resolutions[sensor], kResolvedShare * largest);
      problem.series.push_back(series);
      begin += series.size;
    }
    segments.push_back(std::move(segment));
  }
  problem.residuals = LogResiduals(task, model, std::move(segments), on_work);
  return problem;
}

}  // namespace twind::estimation
