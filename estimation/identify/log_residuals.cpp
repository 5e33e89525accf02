#include "estimation/identify/log_residuals.hpp"

#include <algorithm>

#include "sim_core/base/cores.hpp"
#include "sim_core/base/thread_pool.hpp"

namespace twind::estimation {
namespace {

constexpr std::size_t kMostFitThreads = 8;

class LogResiduals {
 public:
  LogResiduals(std::size_t logs, std::vector<std::optional<std::size_t>> owners, RunLog run,
               const std::function<void()>& on_work)
      : logs_(logs), owners_(std::move(owners)), run_(std::move(run)), on_work_(on_work) {}

  std::vector<Numbers> operator()(std::span<const Numbers> points) {
    std::vector<std::optional<Numbers>> parts(points.size() * logs_);
    pool_->parallel_for(parts.size(), [&](std::size_t i) {
      const Numbers& point = points[i / logs_];
      parts[i] = is_known(point, i % logs_) ? known_[i % logs_] : run_(point, i % logs_);
      if (!ThreadPool::owns_this_thread()) on_work_();
    });
    if (points.size() == 1) {
      known_at_ = points.front();
      known_ = parts;
    }
    std::vector<Numbers> results;
    results.reserve(points.size());
    for (std::size_t first = 0; first < parts.size(); first += logs_) {
      results.push_back(joined(std::span(parts).subspan(first, logs_)));
    }
    return results;
  }

 private:
  bool is_known(const Numbers& point, std::size_t log) const {
    if (known_.empty()) return false;
    for (std::size_t j = 0; j < point.size(); ++j) {
      if (point[j] != known_at_[j] && owners_[j].value_or(log) == log) return false;
    }
    return true;
  }

  static Numbers joined(std::span<std::optional<Numbers>> parts) {
    Numbers all;
    for (std::optional<Numbers>& part : parts) {
      if (!part) return {};
      all.insert(all.end(), part->begin(), part->end());
      part.reset();
    }
    return all;
  }

  std::size_t logs_;
  std::vector<std::optional<std::size_t>> owners_;
  RunLog run_;
  const std::function<void()>& on_work_;
  std::shared_ptr<ThreadPool> pool_ =
      std::make_shared<ThreadPool>(std::min(usable_cores(), kMostFitThreads));
  Numbers known_at_;  ///< The last point that was asked for alone.
  std::vector<std::optional<Numbers>> known_;
};

}  // namespace

std::function<std::vector<Numbers>(std::span<const Numbers>)> residuals_by_log(
    std::size_t logs, std::vector<std::optional<std::size_t>> owners, RunLog run,
    const std::function<void()>& on_work) {
  return LogResiduals(logs, std::move(owners), std::move(run), on_work);
}

}  // namespace twind::estimation
