#include "service/offline/smoothing.hpp"

#include <algorithm>
#include <atomic>

#include "estimation/smoothing/smoother.hpp"
#include "sim_core/base/thread_pool.hpp"

namespace twind::service {
namespace {

/// As many as together hold no more than one twin may.
std::size_t smoothing_threads(std::span<const LogSegment> logs, std::size_t columns) {
  std::size_t samples = 1;
  for (const LogSegment& log : logs) samples = std::max(samples, log.samples.size());
  const std::size_t numbers = 2 * samples * (columns + 1) * (columns + 1);
  return std::clamp<std::size_t>(estimation::Smoother::kMostNumbers / numbers, 1, usable_cores());
}

}  // namespace

Smoothing::Smoothing(const TwinSpec& spec, const History& history,
                     const std::function<void(double)>& on_progress) {
  const estimation::FilterDesign& design =
      filter_of(spec, "a production line cannot be smoothed; leave out --smooth");
  const estimation::Smoother smoother(design);
  const std::vector<LogSegment> logs = history.segments();
  twins_.resize(logs.size());
  std::atomic<std::size_t> done = 0;
  ThreadPool pool(smoothing_threads(logs, design.augmented.size()));
  pool.parallel_for(logs.size(), [&](std::size_t twin) {
    std::deque<double>& rows = twins_[twin];
    smoother.run(
        logs[twin],
        [&](Time, const Report& report) {
          rows.insert(rows.end(), report.values.begin(), report.values.end());
          rows.insert(rows.end(), report.sd.begin(), report.sd.end());
        },
        [&](double share) {
          if (ThreadPool::owns_this_thread()) return;
          on_progress((static_cast<double>(done) + share) / static_cast<double>(logs.size()));
        });
    ++done;
  });
}

// No dropout hides or holds a value that later readings tell of.
void Smoothing::revise(std::uint32_t twin, Report& report) {
  for (std::vector<double>* numbers : {&report.values, &report.sd}) {
    for (double& number : *numbers) {
      number = twins_[twin].front();
      twins_[twin].pop_front();
    }
  }
  report.signals.clear();
}

}  // namespace twind::service
